package dev.docent.leader;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.core.DocentClient;
import dev.docent.core.Lease;
import dev.docent.harness.EnsembleTest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;

class LeaderSelectorTest extends ElectionFixture {
  private final BlockingQueue<String> story = new LinkedBlockingQueue<>();

  private LeaderSelector selector(String id, LeaderSelectorListener task) {
    return ensemble.closeAfter(new LeaderSelector(client(), PATH, id, task));
  }

  /** A task that leads until interrupted, and then winds up until it is let go. */
  private LeaderSelector patient(String id, CountDownLatch letGo) {
    return standing(
        selector(
            id,
            leadership -> {
              story.add(id + " leads");
              try {
                new CountDownLatch(1).await();
              } catch (InterruptedException e) {
                story.add(
                    id
                        + " is interrupted, "
                        + (leadership.isValid() ? "still leading" : "deposed"));
                letGo.await();
              }
            }));
  }

  @EnsembleTest
  void aSelectorThatLeadsOnceStaysOutUntilItIsRequeued() throws Exception {
    LeaderLatch latch = latch("latch");
    LeaderSelector once =
        selector(
            "once",
            leadership -> {
              story.add("once leads");
              new CountDownLatch(1).await();
            });
    once.leadOnce();
    assertThatThrownBy(once::requeue).hasMessageContaining("Call start() first");
    standing(once);
    assertThat(once.requeue()).isFalse();
    latch.resign();
    assertThat(next(story)).isEqualTo("once leads");
    awaitLine("once", "latch");

    // Neither rests after this, so the selector would be in line again before the latch is.
    once.resign();
    latch.await();
    latch.resign();
    latch.await();
    assertThat(line()).containsExactly("latch");

    assertThat(once.requeue()).isTrue();
    awaitLine("latch", "once");
    latch.resign();
    assertThat(next(story)).isEqualTo("once leads");
    assertThat(once.requeue()).isTrue();
    assertThat(once.requeue()).isFalse();
    awaitLine("once", "latch");
    deleteLeadersNode();
    awaitLine("latch", "once");
    once.close();
    assertThatThrownBy(once::requeue).hasMessageContaining("is closed");
  }

  @EnsembleTest
  void selectorsTakeTurnsAsTheirTasksReturnOrThrow() throws Exception {
    List<Long> terms = new CopyOnWriteArrayList<>();
    AtomicInteger throwsSoFar = new AtomicInteger();
    selector("returns", leadership -> terms.add(leadership.token())).start();
    selector(
            "throws",
            leadership -> {
              terms.add(leadership.token());
              throwsSoFar.incrementAndGet();
              throw new IllegalStateException("the task broke");
            })
        .start();

    eventually().until(() -> throwsSoFar.get() >= 2 && terms.size() >= 4);

    assertThat(List.copyOf(terms)).isSorted().doesNotHaveDuplicates();
  }

  @EnsembleTest
  void aLossInterruptsTheTaskAndItStandsAgainOnlyOnceThatHasReturned() throws Exception {
    CountDownLatch letGo = new CountDownLatch(1);
    patient("a", letGo);
    assertThat(next(story)).isEqualTo("a leads");

    deleteLeadersNode();

    assertThat(next(story)).isEqualTo("a is interrupted, deposed");
    assertThat(line()).isEmpty();
    letGo.countDown();
    assertThat(next(story)).isEqualTo("a leads");
  }

  @EnsembleTest
  void closingLetsTheTaskWindUpBeforeTheSuccessorStarts() throws Exception {
    LeaderSelector a = patient("a", new CountDownLatch(0));
    assertThat(next(story)).isEqualTo("a leads");
    patient("b", new CountDownLatch(0));

    a.close();

    assertThat(List.of(next(story), next(story)))
        .containsExactly("a is interrupted, still leading", "b leads");
    assertThat(line()).containsExactly("b");
  }

  @EnsembleTest
  void theStopTimeoutEndsTheTermOfATaskThatIgnoresItsInterrupt() throws Exception {
    CountDownLatch letGo = new CountDownLatch(1);
    LeaderSelector stubborn = patient("a", letGo);
    stubborn.setStopTimeout(Duration.ofMillis(200));
    next(story);
    Lease term = stubborn.leadership().orElseThrow();

    stubborn.resign();

    assertThat(term.isValid()).isFalse();
    assertThat(line()).as("it does not stand while its task runs").isEmpty();
    letGo.countDown();
    awaitLine("a");
  }

  @EnsembleTest
  void aTaskThatOnlyPollsItsLeaseIsStoppedByItAndStillEndsBeforeTheNextTerm() throws Exception {
    LeaderSelector a =
        standing(
            selector(
                "a",
                leadership -> {
                  story.add("a leads");
                  leadership.whenLost().handle((lost, closed) -> true).toCompletableFuture().join();
                  Thread.interrupted();
                  story.add("a stops, with the line at " + line());
                }));
    next(story);
    latch("b");

    a.close();

    assertThat(story).containsExactly("a stops, with the line at [a, b]");
    assertThat(line()).containsExactly("b");
  }

  @EnsembleTest
  void aTaskThatReturnsAtOnceRunsAtMostOnceASecond() throws Exception {
    BlockingQueue<Long> starts = new LinkedBlockingQueue<>();
    selector("brief", leadership -> starts.add(System.nanoTime())).start();

    long first = next(starts);

    assertThat(Duration.ofNanos(next(starts) - first))
        .isGreaterThanOrEqualTo(Duration.ofSeconds(1));
  }

  @EnsembleTest
  void aTaskCanHandOverAndCloseItsOwnSelectorWithoutBeingInterrupted() throws Exception {
    CompletableFuture<LeaderSelector> self = new CompletableFuture<>();
    LeaderSelector a =
        standing(
            selector(
                "a",
                leadership -> {
                  boolean handedOver = self.join().handOverTo("b");
                  self.join().close();
                  story.add(handedOver + " " + Thread.interrupted());
                }));
    LeaderLatch b = latch("b");
    assertThat(b.tryAwait(Duration.ofMillis(100))).isEmpty();

    self.complete(a);

    assertThat(next(story)).isEqualTo("true false");
    assertThat(b.await().isValid()).isTrue();
    assertThat(line()).containsExactly("b");
  }

  @EnsembleTest
  void closingTheClientInterruptsTheTaskAndIsReported() throws Exception {
    DocentClient client = client();
    new LeaderSelector(
            client,
            PATH,
            new LeaderSelectorListener() {
              @Override
              public void takeLeadership(Lease leadership) throws InterruptedException {
                story.add("leads");
                try {
                  new CountDownLatch(1).await();
                } finally {
                  story.add("stops");
                }
              }

              @Override
              public void onFailure(RuntimeException error) {
                story.add("fails");
              }
            })
        .start();
    next(story);

    client.close();

    assertThat(List.of(next(story), next(story))).containsExactlyInAnyOrder("stops", "fails");
  }
}
