package dev.docent.core.recipe;

import dev.docent.core.Lease;
import dev.docent.core.LeaseGuard;
import dev.docent.core.Transaction;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** The base of a lease that adds something of its recipe's own to a {@link Grant}. */
public abstract class ForwardingLease implements Lease {
  private final Grant grant;

  protected ForwardingLease(Grant grant) {
    this.grant = grant;
  }

  /** The grant behind a lease, if Docent made it. Safe on any thread. */
  public static Optional<Grant> grantBehind(Lease lease) {
    if (lease instanceof ForwardingLease forwarding) {
      return Optional.of(forwarding.grant);
    }
    return lease instanceof Grant own ? Optional.of(own) : Optional.empty();
  }

  protected final Grant grant() {
    return grant;
  }

  @Override
  public long token() {
    return grant.token();
  }

  @Override
  public boolean isValid() {
    return grant.isValid();
  }

  @Override
  public CompletionStage<Void> whenLost() {
    return grant.whenLost();
  }

  @Override
  public List<String> commit(Transaction transaction) throws InterruptedException {
    return grant.commit(transaction);
  }

  @Override
  public CompletableFuture<List<String>> commitAsync(Transaction transaction) {
    return grant.commitAsync(transaction);
  }

  @Override
  public LeaseGuard exportGuard() {
    return grant.exportGuard();
  }

  @Override
  public void close() {
    grant.close();
  }

  @Override
  public CompletableFuture<Void> closeAsync() {
    return grant.closeAsync();
  }

  @Override
  public String toString() {
    return grant.toString();
  }
}
