package dev.docent.sync;

import dev.docent.core.ConflictException;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The node as some changes would leave it, and what each caller is told if that commits. */
final class Batch {
  /** Works out an edit from the node's data, empty if it is missing. It may be asked many times. */
  @FunctionalInterface
  interface Change<R> {
    CompletableFuture<Edit<R>> apply(Optional<byte[]> stored);
  }

  /**
   * @param data null to leave the node as it is
   * @param alongside steps that commit with the write. Their conflicts reach the callers
   */
  record Edit<R>(byte @Nullable [] data, R result, Transaction alongside) {
    static <R> Edit<R> write(byte[] data, R result) {
      return new Edit<>(data, result, new Transaction());
    }

    static <R> Edit<R> none(R result) {
      return new Edit<>(null, result, new Transaction());
    }
  }

  record Request<R>(Scope caller, Change<R> change, CompletableFuture<R> result) {}

  final List<Request<?>> requests;
  final Transaction alongside = new Transaction();
  final List<Scope> writers = new ArrayList<>();
  Optional<byte[]> data;
  private final String path;
  private final List<Runnable> answers = new ArrayList<>();

  Batch(String path, List<Request<?>> requests, Optional<byte[]> stored) {
    this.path = path;
    this.requests = requests;
    data = stored;
  }

  /** Applies each change to the result of the one before. One that fails is passed over. */
  CompletableFuture<Void> fold() {
    return Futures.forEach(requests, this::fold);
  }

  private <R> CompletableFuture<?> fold(Request<R> request) {
    return Futures.attempt(() -> request.change.apply(data))
        .thenApply(edit -> accept(request.caller, edit))
        .handle(
            (result, error) ->
                answers.add(
                    error == null
                        ? () -> request.result.complete(result)
                        : () -> request.result.completeExceptionally(Futures.cause(error))));
  }

  void answer() {
    answers.forEach(Runnable::run);
  }

  boolean isLostRace(Throwable error) {
    return error instanceof ConflictException conflict
        && alongside.steps().stream().noneMatch(step -> step.path().equals(conflict.path()));
  }

  private <R> R accept(Scope caller, Edit<R> edit) {
    if (edit.data != null) {
      // Checked here, so that one oversized value does not fail the rest of its batch.
      caller.recipes().checkFits(new Transaction().set(path, edit.data));
      data = Optional.of(edit.data);
      alongside.addAll(edit.alongside);
      writers.add(caller);
    }
    return edit.result;
  }
}
