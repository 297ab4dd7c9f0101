package dev.docent.lock;

import dev.docent.core.Lease;
import java.util.ArrayList;
import java.util.List;

/** Runs tasks under a lease, on their callers' threads, and interrupts them if it is lost. */
public final class InterruptOnLoss {
  private final Lease lease;
  private final List<Thread> running = new ArrayList<>();
  private boolean lost;

  public InterruptOnLoss(Lease lease) {
    this.lease = lease;
    lease.whenLost().thenRun(this::interruptAll);
  }

  /**
   * Runs the task if the lease is valid. The interrupt for a loss never outlasts the call.
   *
   * @return whether it ran
   */
  public boolean run(Runnable task) {
    if (!enter()) {
      return false;
    }
    try {
      task.run();
      return true;
    } finally {
      leave();
    }
  }

  private synchronized boolean enter() {
    return lease.isValid() && running.add(Thread.currentThread());
  }

  private synchronized void leave() {
    running.remove(Thread.currentThread());
    if (lost) {
      Thread.interrupted();
    }
  }

  private synchronized void interruptAll() {
    lost = true;
    running.forEach(Thread::interrupt);
  }
}
