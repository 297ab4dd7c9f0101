package dev.docent.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.Lease;
import dev.docent.core.recipe.ForwardingLease;
import java.util.concurrent.CompletableFuture;

/** A lease for the application's use, which the starter alone gives up: closing it does nothing. */
final class BorrowedLease extends ForwardingLease {
  BorrowedLease(Lease lease) {
    super(grantBehind(lease).orElseThrow());
  }

  @Override
  public void close() {}

  @Override
  public CompletableFuture<Void> closeAsync() {
    return completedFuture(null);
  }
}
