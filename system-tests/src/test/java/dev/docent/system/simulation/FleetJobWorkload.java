package dev.docent.system.simulation;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.ConflictException;
import dev.docent.core.Node;
import dev.docent.lock.Firing;
import dev.docent.lock.FleetJob;
import dev.docent.simulation.Commit;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Actors whose clocks disagree fire one job. The record only advances, no firing is recorded twice,
 * and none is passed over unless the record covers it.
 */
final class FleetJobWorkload extends Workload {
  private static final String LAST = "/job/last";

  private final Holders holders = new Holders(run);
  private final Map<Instant, Long> askedAtByRecorded = new HashMap<>();
  private Instant stored = Instant.MIN;
  private Instant highest = Instant.MIN;
  private long forcedAt = Long.MIN_VALUE;
  private int clock;

  FleetJobWorkload(Run run) {
    super(run);
    tree.onCommit(this::onCommit);
  }

  @Override
  Step open(Actor actor) {
    FleetJob job = new FleetJob(actor.client, "/job");
    return actor.oneOf(() -> fire(actor, job, true), () -> fire(actor, job, false));
  }

  @Override
  boolean mayRemain(Node node) {
    return node.path().startsWith("/job") || node.path().startsWith(Holders.FENCED);
  }

  private CompletableFuture<?> fire(Actor actor, FleetJob job, boolean patient) {
    clock += random.nextInt(2);
    Instant due = Instant.ofEpochMilli(clock + random.nextInt(3));
    long askedAt = run.now();
    CompletableFuture<Optional<Firing>> claim =
        patient ? job.claimAsync(due) : job.tryClaimAsync(due, actor.timeout());
    return actor
        .call("claim " + due, claim)
        .thenCompose(
            claimed -> {
              if (claimed.isEmpty()) {
                run.check(!patient || !highest.isBefore(due), () -> due + " was passed over");
                return completedFuture(null);
              }
              Firing firing = claimed.get();
              holders.granted(actor, firing, job.mutexPath(), true, askedAt);
              CompletableFuture<?> recorded =
                  random.nextInt(4) == 0 ? completedFuture(null) : record(actor, firing, askedAt);
              return recorded
                  .handle((result, error) -> holders.useAndClose(actor, firing))
                  .thenCompose(closed -> closed)
                  .thenCompose(closed -> recorded)
                  .thenApply(done -> null);
            });
  }

  private CompletableFuture<?> record(Actor actor, Firing firing, long askedAt) {
    return Outcome.allowing(
        error -> error instanceof ConflictException && forcedAt >= askedAt,
        actor
            .call("record", firing.recordAsync())
            .thenRun(
                () -> {
                  Long earlier = askedAtByRecorded.put(firing.due(), askedAt);
                  run.check(
                      earlier == null || forcedAt >= Math.min(earlier, askedAt),
                      () -> firing.due() + " was recorded twice");
                }));
  }

  private void onCommit(Commit commit) {
    if (commit.changes().stream().noneMatch(change -> change.node().path().equals(LAST))) {
      return;
    }
    Instant before = stored;
    stored =
        tree.get(LAST)
            .map(node -> Instant.parse(node.text().substring(node.text().lastIndexOf(' ') + 1)))
            .orElse(Instant.MIN);
    highest = stored.isAfter(highest) ? stored : highest;
    if (commit.isForced()) {
      forcedAt = run.now();
    } else {
      run.check(stored.isAfter(before), () -> stored + " was recorded after " + before);
    }
  }
}
