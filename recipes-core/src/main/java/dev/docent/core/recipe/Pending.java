package dev.docent.core.recipe;

import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A future of the loop. A wait for it there would stop the very thread that completes it. */
final class Pending<T> extends CompletableFuture<T> {
  /** The wrapper that dependent stages would each make, without the cost of a stack trace. */
  private static final class Cancelled extends CompletionException {
    Cancelled(Throwable cause) {
      super(null, cause);
    }

    @Override
    public synchronized Throwable fillInStackTrace() {
      return this;
    }
  }

  /** The end of a scope cancels its waits, which is routine. */
  @Override
  public boolean completeExceptionally(Throwable error) {
    return super.completeExceptionally(
        error instanceof CancellationException ? new Cancelled(error) : error);
  }

  @Override
  public <U> CompletableFuture<U> newIncompleteFuture() {
    return new Pending<>();
  }

  @Override
  public T join() {
    checkDone();
    return super.join();
  }

  @Override
  public T get() throws InterruptedException, ExecutionException {
    checkDone();
    return super.get();
  }

  @Override
  public T get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    checkDone();
    return super.get(timeout, unit);
  }

  private void checkDone() {
    if (!isDone()) {
      throw new IllegalStateException(
          "A recipe must not wait for a step. Carry on in thenCompose, and let an Operation block.");
    }
  }
}
