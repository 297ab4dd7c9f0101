package dev.docent.queue;

import dev.docent.core.LeaseLostException;
import dev.docent.core.Transaction;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Claims that were taken together, in the queue's order. Settle any of them singly, and the rest
 * together. Closing the batch gives back whatever is left.
 */
public final class Batch<T> implements Iterable<Claim<T>>, AutoCloseable {
  /** Ends the claims that are still open. */
  interface Settler {
    void acknowledge(Transaction alongside) throws InterruptedException;

    CompletableFuture<Void> acknowledgeAsync(Transaction alongside);

    void close();
  }

  private final List<? extends Claim<T>> claims;
  private final Settler settler;

  Batch(List<? extends Claim<T>> claims, Settler settler) {
    this.claims = claims;
    this.settler = settler;
  }

  static <T> Batch<T> taken(QueueContext queue, List<ItemClaim<T>> claims) {
    return new Batch<>(
        claims, new TakenTogether(queue, claims.stream().map(claim -> claim.settlement).toList()));
  }

  public List<Claim<T>> claims() {
    return Collections.unmodifiableList(claims);
  }

  public List<T> items() {
    return claims.stream().map(Claim::item).toList();
  }

  public int size() {
    return claims.size();
  }

  public boolean isEmpty() {
    return claims.isEmpty();
  }

  @Override
  public Iterator<Claim<T>> iterator() {
    return claims().iterator();
  }

  /**
   * Acknowledges every claim that you have not settled or closed, in one transaction.
   *
   * @throws LeaseLostException if one of them is lost; none was acknowledged
   */
  public void acknowledge() throws InterruptedException {
    acknowledge(new Transaction());
  }

  /** As {@link #acknowledge()}, and commits your own writes in the same transaction. */
  public void acknowledge(Transaction alongside) throws InterruptedException {
    settler.acknowledge(alongside);
  }

  public CompletableFuture<Void> acknowledgeAsync() {
    return acknowledgeAsync(new Transaction());
  }

  public CompletableFuture<Void> acknowledgeAsync(Transaction alongside) {
    return settler.acknowledgeAsync(alongside);
  }

  @Override
  public void close() {
    settler.close();
  }

  @Override
  public String toString() {
    return "Batch of " + claims;
  }
}
