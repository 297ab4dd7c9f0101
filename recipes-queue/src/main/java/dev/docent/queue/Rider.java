package dev.docent.queue;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.docent.core.ConflictException;
import dev.docent.core.ConflictException.Reason;
import dev.docent.core.OutcomeUnknownException;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Committed;
import dev.docent.core.recipe.Connection;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Scope;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Lets a listener's acknowledgement share a transaction with its next claim, so that an item costs
 * the ensemble one write instead of two. If no claim is made, or that transaction fails, the
 * acknowledgement goes alone.
 */
final class Rider {
  private record Waiting(
      Scope scope, Connection on, Transaction steps, CompletableFuture<Committed> result) {
    void goAlone() {
      Futures.relay(scope.commitOwn(steps, on), result);
    }
  }

  private @Nullable Waiting waiting;

  /** Holds the steps back until {@link #sendWith} or {@link #sendAlone}. */
  CompletableFuture<Committed> board(Scope scope, Connection on, Transaction steps) {
    sendAlone();
    waiting = new Waiting(scope, on, steps, Futures.pending());
    return waiting.result;
  }

  void sendAlone() {
    leave().ifPresent(Waiting::goAlone);
  }

  /** Commits a claim's steps and then the rider's, if there is one on that connection. */
  Optional<CompletableFuture<Committed>> sendWith(Transaction claiming, Connection on) {
    if (waiting != null && !(waiting.on.isCurrent() && waiting.on.sessionId() == on.sessionId())) {
      sendAlone();
    }
    return leave().map(rider -> commit(rider, claiming));
  }

  private static CompletableFuture<Committed> commit(Waiting rider, Transaction claiming) {
    return rider
        .scope
        .commitOwn(new Transaction().addAll(claiming).addAll(rider.steps), rider.on)
        .thenApply(
            done -> {
              rider.result.complete(done);
              return done;
            })
        .exceptionallyCompose(
            error -> {
              if (Futures.cause(error) instanceof OutcomeUnknownException) {
                rider.result.completeExceptionally(Futures.cause(error));
                return failedFuture(error);
              }
              // Either may be at fault. Each finds out by trying alone.
              rider.goAlone();
              String path = claiming.steps().get(0).path();
              return failedFuture(new ConflictException(Reason.BAD_VERSION, path, 0));
            });
  }

  private Optional<Waiting> leave() {
    Optional<Waiting> rider = Optional.ofNullable(waiting);
    waiting = null;
    return rider;
  }
}
