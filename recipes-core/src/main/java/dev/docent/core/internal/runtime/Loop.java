package dev.docent.core.internal.runtime;

import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Registration;
import dev.docent.core.recipe.Signal;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Runs a client's logic one task at a time, so that the logic needs no locks of its own.
 *
 * <p>A task runs on the thread that brings it: a caller, ZooKeeper's event thread or the timer. A
 * thread of its own would add two context switches to every request. Tasks must never block or run
 * user code.
 */
public final class Loop implements Executor {
  private static final Duration TICK = Duration.ofMillis(12);

  private final ReentrantLock lock = new ReentrantLock();
  private final Queue<Runnable> followUps = new ArrayDeque<>();
  private final List<Runnable> dueAtTick = new ArrayList<>();
  private final List<Runnable> dueAfterTick = new ArrayList<>();
  private final Platform platform;
  private List<CompletableFuture<Void>> toWake = new ArrayList<>();

  public Loop(Platform platform) {
    this.platform = platform;
  }

  /**
   * Safe on any thread. From outside the loop the task has run when this returns; from inside it
   * runs after the current one.
   */
  @Override
  public void execute(Runnable task) {
    if (lock.isHeldByCurrentThread()) {
      followUps.add(task);
      return;
    }
    List<CompletableFuture<Void>> sleepers = List.of();
    lock.lock();
    try {
      for (Runnable next = task; next != null; next = followUps.poll()) {
        Futures.runLogged(next);
      }
      if (!toWake.isEmpty()) {
        sleepers = toWake;
        toWake = new ArrayList<>();
      }
    } finally {
      lock.unlock();
    }
    sleepers.forEach(sleeper -> sleeper.complete(null));
  }

  /**
   * Completes what a thread is parked on, once the loop is free. Woken sooner, it would only park
   * again with its next call. Safe on any thread.
   */
  public void wake(CompletableFuture<Void> sleeper) {
    if (isCurrent()) {
      toWake.add(sleeper);
    } else {
      sleeper.complete(null);
    }
  }

  /** As {@link #execute}, but from inside the loop it runs at once too. */
  public void runNow(Runnable task) {
    if (isCurrent()) {
      task.run();
    } else {
      execute(task);
    }
  }

  /** Runs the task on the loop after a delay, unless it is cancelled or the client closes. */
  public Registration schedule(Duration delay, Runnable task) {
    Signal<Duration> due = new Signal<>();
    Registration wanted = due.once(unused -> task.run());
    Registration scheduled = platform.schedule(delay, () -> execute(() -> due.fire(delay)));
    return () -> {
      wanted.cancel();
      scheduled.cancel();
    };
  }

  /** Runs the task in 12 to 24 ms. Such tasks share one timer, so a hot path can afford them. */
  public void soon(Runnable task) {
    if (dueAtTick.isEmpty() && dueAfterTick.isEmpty()) {
      schedule(TICK, this::tick);
    }
    dueAfterTick.add(task);
  }

  private void tick() {
    followUps.addAll(dueAtTick);
    dueAtTick.clear();
    dueAtTick.addAll(dueAfterTick);
    dueAfterTick.clear();
    if (!dueAtTick.isEmpty()) {
      schedule(TICK, this::tick);
    }
  }

  /** Whether the calling thread is running a task of this loop. Safe on any thread. */
  public boolean isCurrent() {
    return lock.isHeldByCurrentThread();
  }
}
