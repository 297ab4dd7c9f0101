package dev.docent.core;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * A lease for a unit test, with no ensemble behind it. The test decides when it is lost, and can
 * see what was committed under it. Safe on any thread.
 */
public class FakeLease implements Lease {
  private final long token;
  private final CompletableFuture<Void> lost = new CompletableFuture<>();
  private final List<Transaction> committed = new CopyOnWriteArrayList<>();
  private volatile LeaseGuard guard = new LeaseGuard(List.of());
  private volatile boolean closed;

  public FakeLease(long token) {
    this.token = token;
  }

  /** Ends it as an expiry would. What waits on {@link #whenLost()} runs on the calling thread. */
  public void lose() {
    lost.complete(null);
  }

  /** Replaces the guard that it exports, which has no checks and so lets every write pass. */
  public void setGuard(LeaseGuard guard) {
    this.guard = guard;
  }

  public boolean isClosed() {
    return closed;
  }

  /** The transactions that were committed while it stood, in order. */
  public List<Transaction> committed() {
    return List.copyOf(committed);
  }

  @Override
  public long token() {
    return token;
  }

  @Override
  public boolean isValid() {
    return !lost.isDone();
  }

  @Override
  public CompletionStage<Void> whenLost() {
    CompletableFuture<Void> copy = new CompletableFuture<>();
    lost.whenComplete(
        (unused, cancelled) -> {
          if (cancelled == null) {
            copy.complete(null);
          } else {
            copy.cancel(false);
          }
        });
    return copy;
  }

  /** Returns the paths of the creates as they were given, with no sequence numbers. */
  @Override
  public List<String> commit(Transaction transaction) {
    checkStands();
    committed.add(new Transaction().addAll(transaction));
    return transaction.steps().stream()
        .filter(Transaction.Create.class::isInstance)
        .map(Transaction.Step::path)
        .toList();
  }

  @Override
  public CompletableFuture<List<String>> commitAsync(Transaction transaction) {
    try {
      return completedFuture(commit(transaction));
    } catch (LeaseLostException e) {
      return failedFuture(e);
    }
  }

  @Override
  public LeaseGuard exportGuard() {
    checkStands();
    return guard;
  }

  @Override
  public void close() {
    closed = true;
    lost.cancel(false);
  }

  @Override
  public CompletableFuture<Void> closeAsync() {
    close();
    return completedFuture(null);
  }

  private void checkStands() {
    if (!isValid()) {
      throw new LeaseLostException("The fake lease with token " + token + " no longer stands.");
    }
  }
}
