package dev.docent.queue;

import static java.util.Objects.requireNonNull;

import dev.docent.core.Codec;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Body;
import dev.docent.core.recipe.ForwardingLease;
import dev.docent.core.recipe.Operation;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Claim} as its holder sees it: the decoded item, and each form of a {@link Settlement}.
 */
final class ItemClaim<T> extends ForwardingLease implements Claim<T> {
  final Settlement settlement;
  private final QueueContext queue;
  private volatile @Nullable T item;

  ItemClaim(QueueContext queue, Settlement settlement) {
    super(settlement.grant);
    this.queue = queue;
    this.settlement = settlement;
  }

  /** Whether this is the last attempt at an item that may be what stops its consumers. */
  boolean isSuspect() {
    return attempt() > 1 && settlement.isLastAttempt() && settlement.slot.version() > 0;
  }

  /** Takes a value that was decoded ahead of time, and returns whether there was one. */
  boolean adopt(Optional<T> decoded) {
    item = decoded.orElse(null);
    return decoded.isPresent();
  }

  /** Off the loop. Returns the codec's error, if it had one. */
  Optional<String> decode(Codec<T> codec) {
    try {
      if (!settlement.isSpent()) {
        item =
            requireNonNull(codec.decode(settlement.envelope.payload()), "The codec returned null");
      }
      return Optional.empty();
    } catch (RuntimeException | StackOverflowError | LinkageError e) {
      return Optional.of(e.toString());
    }
  }

  @Override
  public T item() {
    return requireNonNull(item);
  }

  @Override
  public int attempt() {
    return settlement.envelope.attempts();
  }

  @Override
  public Optional<String> lastFailure() {
    return settlement.envelope.failure();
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
  public void retryLater(Duration delay, String cause) throws InterruptedException {
    retry(delay, cause).await();
  }

  @Override
  public CompletableFuture<Void> retryLaterAsync(Duration delay, String cause) {
    return retry(delay, cause).async();
  }

  @Override
  public void reject(String cause) throws InterruptedException {
    rejection(cause).await();
  }

  @Override
  public CompletableFuture<Void> rejectAsync(String cause) {
    return rejection(cause).async();
  }

  private Operation<Void> acknowledgement(Transaction alongside) {
    Transaction copy = new Transaction().addAll(alongside);
    return operation(
        "acknowledge", scope -> Settlement.acknowledge(scope, List.of(settlement), copy));
  }

  private Operation<Void> retry(Duration delay, String cause) {
    Duration checked = QueueTree.checkDelay(delay);
    requireNonNull(cause, "cause");
    return operation("give back", scope -> settlement.fail(scope, checked, cause));
  }

  private Operation<Void> rejection(String cause) {
    requireNonNull(cause, "cause");
    return operation("reject", scope -> settlement.bury(scope, cause));
  }

  private Operation<Void> operation(String verb, Body<Void> body) {
    return queue.recipes.operation(verb + " an item of " + queue.tree.path(), body).evenIfClosed();
  }
}
