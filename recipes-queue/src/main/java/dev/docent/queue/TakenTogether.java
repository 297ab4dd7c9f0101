package dev.docent.queue;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.docent.core.LeaseLostException;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Operation;
import dev.docent.core.recipe.Scope;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Ends the claims of a {@link Batch} in one transaction. */
final class TakenTogether implements Batch.Settler {
  private final QueueContext queue;
  private final List<Settlement> claims;
  private volatile boolean closed;

  TakenTogether(QueueContext queue, List<Settlement> claims) {
    this.queue = queue;
    this.claims = claims;
  }

  @Override
  public void acknowledge(Transaction alongside) throws InterruptedException {
    acknowledgement(alongside).await();
  }

  @Override
  public CompletableFuture<Void> acknowledgeAsync(Transaction alongside) {
    return acknowledgement(alongside).async();
  }

  @Override
  public void close() {
    closed = true;
    queue
        .recipes
        .operation(
            "release", scope -> Futures.all(claims.stream().map(Settlement::giveBack).toList()))
        .withoutDeadline()
        .evenIfClosed()
        .awaitUninterruptibly();
  }

  private Operation<Void> acknowledgement(Transaction alongside) {
    Transaction copy = new Transaction().addAll(alongside);
    return queue
        .recipes
        .operation(
            "acknowledge a batch of " + queue.tree.path(),
            scope -> afterDoubts().thenCompose(unused -> acknowledgeOpen(scope, copy)))
        .evenIfClosed();
  }

  /** An acknowledgement that timed out may yet fail, and then this one must stand in for it. */
  private CompletableFuture<Void> afterDoubts() {
    return CompletableFuture.allOf(
        claims.stream().map(Settlement::afterDoubt).toArray(CompletableFuture<?>[]::new));
  }

  private CompletableFuture<Void> acknowledgeOpen(Scope scope, Transaction alongside) {
    List<Settlement> open = claims.stream().filter(Settlement::isUndecided).toList();
    if (!open.isEmpty()) {
      return Settlement.acknowledge(scope, open, alongside);
    }
    return alongside.size() == 0 && !closed
        ? Futures.done()
        : failedFuture(
            new LeaseLostException(
                "No claim of this batch still stands, so nothing was written. Take another batch."));
  }
}
