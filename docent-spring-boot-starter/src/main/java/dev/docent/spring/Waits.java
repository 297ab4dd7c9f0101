package dev.docent.spring;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.base.Throwables;
import dev.docent.core.DocentClient;
import dev.docent.core.UnavailableException;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;

/** Spring's interfaces block, and have no checked exceptions. */
final class Waits {
  private Waits() {}

  /** Waits for the client's operation timeout at most, and leaves the work running. */
  static <T> T forResult(DocentClient client, Future<T> work, String what) {
    Duration limit = client.recipes().operationTimeout();
    try {
      return work.get(limit.toNanos(), NANOSECONDS);
    } catch (ExecutionException e) {
      Throwables.throwIfUnchecked(requireNonNull(e.getCause()));
      throw new IllegalStateException("Could not " + what, e);
    } catch (TimeoutException e) {
      throw new UnavailableException(
          "Could not %s within %d ms. The client is %s."
              .formatted(what, limit.toMillis(), client.state()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted while waiting to " + what, e);
    }
  }
}
