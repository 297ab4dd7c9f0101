package dev.docent.spring;

import dev.docent.core.Lease;
import dev.docent.lock.InterProcessMutex;
import dev.docent.lock.InterruptOnLoss;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs a job of a fixed rate or delay. Instances share no instants for those, so the first to take
 * the job's mutex keeps it, and the others try again each time that they are due.
 */
final class IntervalRunner implements JobRunner {
  private record Tenure(Lease lease, InterruptOnLoss tasks) {}

  private final InterProcessMutex mutex;
  private final JobMethod method;
  private final BooleanSupplier isRunning;
  private @Nullable Tenure tenure;
  private int runs;

  IntervalRunner(InterProcessMutex mutex, JobMethod method, BooleanSupplier isRunning) {
    this.mutex = mutex;
    this.method = method;
    this.isRunning = isRunning;
  }

  @Override
  public void fire() {
    try {
      begin().ifPresent(held -> held.tasks.run(() -> method.call(held.lease, null)));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      end();
    }
  }

  @Override
  public synchronized void standDown() {
    if (runs == 0 && tenure != null) {
      tenure.lease.closeAsync();
      tenure = null;
    }
  }

  private synchronized Optional<Tenure> begin() throws InterruptedException {
    runs++;
    if (!isRunning.getAsBoolean()) {
      return Optional.empty();
    }
    if (tenure == null || !tenure.lease.isValid()) {
      tenure =
          mutex
              .tryAcquire(Duration.ZERO)
              .map(lease -> new Tenure(lease, new InterruptOnLoss(lease)))
              .orElse(null);
    }
    return Optional.ofNullable(tenure);
  }

  private synchronized void end() {
    runs--;
    if (!isRunning.getAsBoolean()) {
      standDown();
    }
  }
}
