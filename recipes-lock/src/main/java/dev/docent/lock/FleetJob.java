package dev.docent.lock;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.DocentClient;
import dev.docent.core.InvalidValueException;
import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.RefusedException;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Grant;
import dev.docent.core.recipe.Layout;
import dev.docent.core.recipe.Line;
import dev.docent.core.recipe.Operation;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.Seen;
import dev.docent.core.recipe.ZPaths;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * A job that every process of a fleet has on the same schedule, and that one of them runs each
 * time. A firing is named by the instant for which it was scheduled.
 *
 * <p><b>Guarantee:</b> one firing is claimed at a time, and only if it is later than the last that
 * was {@linkplain Firing#record() recorded}. So clocks that disagree cannot repeat a firing.
 *
 * <p><b>Cost:</b> one read if the firing is recorded already, and three round trips to claim it.
 *
 * <p><b>Failure:</b> a firing that is closed or lost before it is recorded goes to the next in
 * line.
 */
public final class FleetJob {
  private static final String FORMAT = "docent-job 1 ";

  /** Recording a firing silences the job until then, so a wild clock must not. */
  private static final Duration FURTHEST_AHEAD = Duration.ofHours(1);

  private final Recipes recipes;
  private final String path;
  private final Line line;
  private final String last;

  /** Nothing is sent until it is used. */
  public FleetJob(DocentClient client, String path) {
    this.recipes = client.recipes();
    this.path = ZPaths.checkedBelowRoot(path);
    this.line = new Line(ZPaths.child(path, "lock"), Layout.MUTEX, "job");
    this.last = ZPaths.child(path, "last");
  }

  /**
   * Waits until no other firing is claimed, and claims this one. It is empty if this firing or a
   * later one is recorded, or if the time runs out.
   *
   * @param due from the schedule, never from a clock
   * @throws RefusedException if that is over an hour ahead of the ensemble's clock
   */
  public Optional<Firing> tryClaim(Instant due, Duration timeout) throws InterruptedException {
    return claim(due).within(timeout).orElse(Optional.empty()).await();
  }

  public CompletableFuture<Optional<Firing>> tryClaimAsync(Instant due, Duration timeout) {
    return claim(due).within(timeout).orElse(Optional.empty()).async();
  }

  /** Has no deadline. Cancelling the future leaves the line. */
  public CompletableFuture<Optional<Firing>> claimAsync(Instant due) {
    return claim(due).withoutDeadline().async();
  }

  /** The path of the mutex that a firing holds. Holding it keeps the job from running. */
  public String mutexPath() {
    return line.path();
  }

  @Override
  public String toString() {
    return "FleetJob(" + path + ")";
  }

  private Operation<Optional<Firing>> claim(Instant due) {
    return recipes.operation(
        "claim the firing of " + path + " at " + due,
        s ->
            s.get(last)
                .thenCompose(
                    stored ->
                        covers(stored, due) ? completedFuture(Optional.empty()) : queue(s, due)));
  }

  private CompletableFuture<Optional<Firing>> queue(Scope s, Instant due) {
    return s.line(line, "", false, recipes.clientName().getBytes(UTF_8))
        .thenCompose(
            turn ->
                s.read(Query.data(last).and(Query.stat(turn.path())))
                    .thenCompose(seen -> decide(s, due, turn, seen)));
  }

  private CompletableFuture<Optional<Firing>> decide(Scope s, Instant due, Grant turn, Seen seen) {
    if (seen.stat(turn.path()).isEmpty()) {
      return s.restart();
    }
    Optional<Node> stored = seen.node(last);
    if (covers(stored, due)) {
      return completedFuture(Optional.empty());
    }
    checkNear(due, Instant.ofEpochMilli(seen.stat(turn.path()).orElseThrow().getCtime()));
    byte[] data = (FORMAT + due).getBytes(UTF_8);
    Transaction record =
        stored.isPresent()
            ? new Transaction().set(last, data, stored.get().version())
            : new Transaction().create(last, data, NodeOptions.persistent().withParents());
    Optional<Instant> previous = stored.map(FleetJob::instantIn);
    return completedFuture(Optional.of(new Firing(s.keep(turn), due, previous, record)));
  }

  private void checkNear(Instant due, Instant ensemblesTime) {
    if (due.isAfter(ensemblesTime.plus(FURTHEST_AHEAD))) {
      throw new RefusedException(
          "The firing of %s at %s is not due: the ensemble's time is %s. Correct the clock that is wrong."
              .formatted(path, due, ensemblesTime));
    }
  }

  private static boolean covers(Optional<Node> stored, Instant due) {
    return stored.isPresent() && !instantIn(stored.get()).isBefore(due);
  }

  private static Instant instantIn(Node stored) {
    String text = stored.text().strip();
    try {
      return Instant.parse(text.startsWith(FORMAT) ? text.substring(FORMAT.length()) : "");
    } catch (DateTimeParseException e) {
      throw new InvalidValueException(
          stored.path(),
          "it is not \"" + FORMAT + "\" and an instant. Delete it, or give the job another path.",
          null);
    }
  }
}
