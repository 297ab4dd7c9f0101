package dev.docent.membership;

import static com.google.common.base.Preconditions.checkState;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.docent.core.ConflictException;
import dev.docent.core.DocentException;
import dev.docent.core.NodeOptions;
import dev.docent.core.RefusedException;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Body;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.NodeId;
import dev.docent.core.recipe.Operation;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.Registration;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.Signal;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The calls on a node that is kept in place: they tell its {@link Upkeep}, and wait for that. */
final class Presence implements Upkeep.Listener {
  static final Body<Void> NO_CHECK = scope -> Futures.done();

  private static final Logger LOG = LoggerFactory.getLogger(Presence.class);

  private final Recipes recipes;
  private final String path;
  private final NodeOptions options;
  private final Upkeep upkeep;

  /** Fires when the node is as wanted, or with the reason that it cannot be. */
  private final Signal<Optional<RuntimeException>> outcomes = new Signal<>();

  private final Signal<String> placements = new Signal<>();
  private final Signal<Presence> rivals = new Signal<>();
  private final CompletableFuture<Void> left = Futures.pending();
  private CompletableFuture<?> earlierSets = Futures.done();
  private boolean started;
  private @Nullable NodeId lastPlaced;
  private volatile @Nullable String lastPath;
  private volatile @Nullable DocentException problem;

  /** For a member of a group or a service. */
  Presence(Recipes recipes, String path, byte[] data) {
    this(recipes, path, data, NodeOptions.ephemeral().withContainerParents());
  }

  Presence(Recipes recipes, String path, byte[] data, NodeOptions options) {
    this.recipes = recipes;
    this.path = path;
    this.options = options;
    upkeep = new Upkeep(recipes, path, checked(data), options, this);
  }

  /**
   * Completes once the node is ours. Unless the caller gets {@code result}, it leaves again.
   *
   * @param check fails if the data should not be written
   */
  <R> Operation<R> enter(R result, Body<Void> check) {
    return recipes
        .operation(
            "create " + path,
            scope -> scope.attempt(check).thenCompose(v -> enter(scope)).thenApply(v -> result))
        .within(recipes.operationTimeout().plus(upkeep.timeToWaitOut()))
        .undoing(unused -> beginLeaving());
  }

  /** Completes at once, and keeps trying whatever stands in the way. */
  Operation<Void> start() {
    return recipes.operation(
        "create " + path,
        scope -> {
          checkIsNew();
          begin();
          return Futures.done();
        });
  }

  /** Completes with its path once it has been in place, unless it is refused first. */
  Operation<String> firstPlaced() {
    return recipes
        .operation(
            "create " + path,
            scope -> {
              CompletableFuture<String> placed = firstPlaced(scope);
              if (!placed.isDone() && problem != null) {
                upkeep.want(wanted()); // Tries again now, since the problem may have passed.
              }
              return placed;
            })
        .withoutDeadline();
  }

  /**
   * Once it has passed the check, the data stays wanted even if the caller stops waiting for it.
   */
  Operation<Void> set(byte[] data, Body<Void> check) {
    byte[] copy = checked(data);
    return recipes.operation(
        "set " + path,
        scope -> {
          CompletableFuture<CompletableFuture<Void>> taken =
              earlierSets.thenCompose(v -> scope.attempt(check)).thenApply(v -> want(scope, copy));
          earlierSets = taken.handle((outcome, error) -> null);
          return taken.thenCompose(outcome -> outcome);
        });
  }

  /**
   * Waits for the delete only while connected. That goes on until the node or the client is gone.
   */
  Operation<Boolean> leave() {
    return recipes
        .operation(
            "delete " + path,
            scope -> {
              beginLeaving();
              return scope.whileConnected(left).thenApply(unused -> true);
            })
        .evenIfClosed()
        .orElse(false);
  }

  /** Reports the path of its latest node, if it has had one, and of each later one. On the loop. */
  Registration followPlacements(Consumer<String> listener) {
    lastPath().ifPresent(listener);
    return placements.each(listener);
  }

  boolean isPresent() {
    return upkeep.isInPlace();
  }

  byte[] wanted() {
    return upkeep.wanted();
  }

  Optional<String> lastPath() {
    return Optional.ofNullable(lastPath).filter(open -> !upkeep.isLeaving());
  }

  Optional<DocentException> problem() {
    return Optional.ofNullable(problem);
  }

  @Override
  public void onAsWanted(String at, NodeId node) {
    problem = null;
    if (!node.equals(lastPlaced)) {
      lastPlaced = node;
      lastPath = at;
      placements.fire(at);
    }
    outcomes.fire(Optional.empty());
  }

  @Override
  public void onRival() {
    rivals.fire(this);
  }

  @Override
  public void onProblem(DocentException error) {
    if (problem == null && outcomes.isEmpty()) {
      LOG.warn("{} Docent keeps trying.", error.getMessage());
    }
    problem = error;
    outcomes.fire(Optional.of(error));
    if (upkeep.isLeaving()) {
      left.complete(null);
    }
  }

  @Override
  public void onEnd() {
    left.complete(null);
  }

  private CompletableFuture<Void> enter(Scope call) {
    checkIsNew();
    CompletableFuture<Void> entered = nextOutcome(call);
    call.onEnd(
        () -> {
          if (!entered.isDone() || entered.isCompletedExceptionally()) {
            beginLeaving();
          }
        });
    rivals.once(
        unused -> {
          if (!call.isOver() && !call.mayWait()) {
            call.giveUp();
          }
        });
    begin();
    return entered;
  }

  private void checkIsNew() {
    checkState(
        !started && !upkeep.isLeaving(), "%s was started or closed before. Make a new one.", path);
  }

  private void begin() {
    started = true;
    upkeep.start();
  }

  private CompletableFuture<String> firstPlaced(Scope call) {
    checkState(started && !upkeep.isLeaving(), "%s is not started, or is closed.", path);
    if (lastPath != null) {
      return completedFuture(lastPath);
    }
    return call.next(outcomes)
        .thenApply(outcome -> outcome.orElse(null))
        .thenCompose(
            error ->
                error instanceof RefusedException || error instanceof ConflictException
                    ? failedFuture(error)
                    : firstPlaced(call));
  }

  private CompletableFuture<Void> want(Scope call, byte[] data) {
    checkState(!upkeep.isLeaving(), "%s is closed. Make a new one.", path);
    CompletableFuture<Void> outcome = Futures.done();
    if (started) {
      call.writingElsewhere();
      outcome = nextOutcome(call);
    }
    upkeep.want(data);
    return outcome;
  }

  /** Not {@link Scope#next}: this waits for the ensemble's answer, which even no time allows. */
  private CompletableFuture<Void> nextOutcome(Scope call) {
    call.explainDelay(
        () ->
            Optional.of("another session still has that id or path")
                .filter(v -> upkeep.isWaitingOut()));
    CompletableFuture<Void> outcome = Futures.pending();
    call.onEnd(
        outcomes.once(
                failure ->
                    failure.ifPresentOrElse(
                        outcome::completeExceptionally, () -> outcome.complete(null)))
            ::cancel);
    return outcome;
  }

  private void beginLeaving() {
    if (!upkeep.isLeaving()) {
      upkeep.leave();
      outcomes.fire(Optional.of(new IllegalStateException(path + " was closed meanwhile.")));
    }
  }

  /** The heaviest write is the one that replaces an old node. */
  private byte[] checked(byte[] data) {
    Transaction replacement = new Transaction();
    if (!options.mode().isSequential()) {
      replacement.check(path).delete(path);
    }
    recipes.checkFits(replacement.create(path, data, options));
    return data.clone();
  }
}
