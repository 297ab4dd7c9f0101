package dev.docent.core;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/**
 * Ownership of something: a lock, a permit, leadership, a queue item or an id. Any thread may use
 * or close it.
 *
 * <p><b>Guarantee:</b> {@link #isValid()} turns false before the ensemble can time the session out,
 * and never turns true again.
 *
 * <p><b>Not promised:</b> that the lease still stands a moment after you asked, since your process
 * can pause; or that you hear at once when an operator deletes its node or closes its session. Only
 * {@link #token()} and {@link #commit} cover those gaps.
 */
public interface Lease extends AutoCloseable {
  /**
   * The fencing token. It rises with each exclusive grant of a path, across failover and
   * re-creation. Have the protected resource refuse a token below the highest that it has seen.
   */
  long token();

  /** Whether the lease stands now. Answered locally, from a monotonic clock. */
  boolean isValid();

  /**
   * Completes when the lease is lost, which includes closing its client. If you close the lease
   * first, the stage is cancelled instead, so {@code thenRun} fires for a loss only.
   */
  CompletionStage<Void> whenLost();

  /**
   * Commits a transaction only if the lease still stands, as judged by the ensemble in that same
   * transaction.
   *
   * <p><b>Cost:</b> as {@link Nodes#commit}.
   *
   * @return the paths that it created, in order
   * @throws LeaseLostException if the lease is lost or closed; nothing was written
   */
  List<String> commit(Transaction transaction) throws InterruptedException;

  /** The async form of {@link #commit}. A later {@link #close()} takes effect after it. */
  CompletableFuture<List<String>> commitAsync(Transaction transaction);

  /**
   * What {@link #commit} checks, for a transaction of Curator, ZooKeeper's own client or another
   * process. Answered locally, and good for as long as the lease stands.
   *
   * <p><b>Not promised:</b> that {@link #close()} waits for such a transaction. One that arrives
   * after the release fails.
   *
   * @throws LeaseLostException if the lease is lost or closed
   */
  default LeaseGuard exportGuard() {
    throw new UnsupportedOperationException(getClass().getName() + " has no guard to export");
  }

  /**
   * Gives the lease up. Returns once the ensemble has committed that, or at once when disconnected;
   * the clean-up then goes on in the background. Closing a lost or closed lease is harmless.
   */
  @Override
  void close();

  /**
   * Gives the lease up without waiting. The future completes when {@link #close()} would return.
   */
  CompletableFuture<Void> closeAsync();
}
