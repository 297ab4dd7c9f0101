package dev.docent.lock;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.cluster.Link;
import dev.docent.core.DocentClient;
import dev.docent.core.InvalidValueException;
import dev.docent.core.LeaseLostException;
import dev.docent.core.RefusedException;
import dev.docent.harness.EnsembleTest;
import dev.docent.harness.FaultSweep;
import dev.docent.harness.FaultSweep.Mishap;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.locks.LockSupport;

class FleetJobTest extends MutexFixture {
  private static final Instant NOON = Instant.parse("2020-01-01T12:00:00Z");
  private static final Instant ONE = NOON.plus(Duration.ofHours(1));

  private FleetJob jobOver(Link link) {
    return new FleetJob(client(link, LONG), "/jobs/report");
  }

  private FleetJob job() {
    return jobOver(ensemble.newLink());
  }

  private static void fire(FleetJob job, Instant due) throws InterruptedException {
    try (Firing firing = job.tryClaim(due, LONG).orElseThrow()) {
      firing.record();
    }
  }

  @EnsembleTest
  void aProcessWhoseClockIsLateFindsItsFiringsTakenWithOneReadEach() throws Exception {
    fire(job(), ONE);
    Link link = ensemble.newLink();
    FleetJob late = jobOver(link);
    link.resetTraffic();

    assertThat(late.tryClaim(NOON, LONG)).isEmpty();
    assertThat(late.tryClaim(ONE, LONG)).isEmpty();

    assertThat(link.traffic().requests()).isEqualTo(2);
    assertThat(late.tryClaim(ONE.plusSeconds(1), LONG).orElseThrow().previous()).contains(ONE);
  }

  @EnsembleTest
  void aFiringThatIsLostUnrecordedInterruptsItsTaskAndGoesToTheNextInLine() throws Exception {
    Link doomed = ensemble.newLink();
    Firing first = jobOver(doomed).tryClaim(NOON, LONG).orElseThrow();
    Link waiting = ensemble.newLink();
    var second = jobOver(waiting).claimAsync(NOON);
    awaitWatching(waiting);
    Link last = ensemble.newLink();
    var third = jobOver(last).claimAsync(NOON);
    awaitWatching(last);
    assertThat(job().tryClaim(ONE, Duration.ZERO)).isEmpty();

    var tasks = new InterruptOnLoss(first);
    boolean ran =
        tasks.run(
            () -> {
              new Thread(() -> ensemble.expireSession(doomed)).start();
              while (!Thread.currentThread().isInterrupted()) {
                LockSupport.park();
              }
            });

    assertThat(ran).isTrue();
    assertThat(Thread.interrupted()).isFalse();
    assertThat(tasks.run(() -> {})).isFalse();
    assertThatThrownBy(first::record).isInstanceOf(LeaseLostException.class);
    try (Firing again = second.get().orElseThrow()) {
      assertThat(again.token()).isGreaterThan(first.token());
      again.record();
    }
    assertThat(third.get()).isEmpty();
  }

  @EnsembleTest
  void aWildClockOrAForeignRecordIsRefusedByName() throws Exception {
    FleetJob job = job();
    assertThatThrownBy(() -> job.tryClaim(Instant.now().plus(Duration.ofDays(1)), LONG))
        .isInstanceOf(RefusedException.class)
        .hasMessageContaining("Correct the clock");
    fire(job, NOON);

    operator().nodes().set("/jobs/report/last", ("docent-job 2 " + NOON).getBytes(UTF_8));

    assertThatThrownBy(() -> job.tryClaim(ONE, LONG))
        .isInstanceOf(InvalidValueException.class)
        .hasMessageContaining("/jobs/report/last");
  }

  @EnsembleTest
  void aFiringIsRecordedOnceWhateverIsLost() {
    FaultSweep.on(ensemble)
        .with(Mishap.REPLY_LOST)
        .run(
            trial -> {
              DocentClient other = trial.closeAfter(client(trial.newLink(), LONG));
              fire(new FleetJob(other, "/job"), NOON);
              FleetJob job = new FleetJob(trial.closeAfter(client(trial.link(), LONG)), "/job");

              trial.underFault(() -> fire(job, ONE));

              other.nodes().sync();
              assertThat(other.nodes().get("/job/last").orElseThrow())
                  .satisfies(last -> assertThat(last.version()).isEqualTo(1))
                  .satisfies(last -> assertThat(last.text()).isEqualTo("docent-job 1 " + ONE));
              eventually().until(() -> other.nodes().children("/job/lock").isEmpty());
            });
  }
}
