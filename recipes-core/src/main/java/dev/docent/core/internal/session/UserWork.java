package dev.docent.core.internal.session;

import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Work;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps track of the code of a {@link Work}, and of the threads that run it. */
public final class UserWork implements Work {
  private static final Logger LOG = LoggerFactory.getLogger(UserWork.class);
  private static final ThreadLocal<UserWork> CURRENT = new ThreadLocal<>();
  private static final Duration TIME_BETWEEN_LOOKS = Duration.ofMillis(100);

  private final Kernel kernel;
  private final String name;
  private final Supplier<Duration> limit;
  private final List<Piece> unfinished = new ArrayList<>();
  private CompletableFuture<Void> idle = Futures.done();
  private @Nullable Call stopping;
  private boolean givenUp;

  /**
   * @param name the subject of a sentence in the log
   * @param limit how long it may take to end, from the first {@link #whenEnded()}
   */
  public UserWork(Kernel kernel, String name, Supplier<Duration> limit) {
    this.kernel = kernel;
    this.name = name;
    this.limit = limit;
  }

  /** Safe on any thread. */
  static boolean includesCaller(Kernel kernel) {
    UserWork current = CURRENT.get();
    return current != null && current.kernel == kernel;
  }

  @Override
  public boolean includesCaller() {
    return CURRENT.get() == this;
  }

  @Override
  public void run(Executor executor, Runnable code) {
    if (unfinished.isEmpty()) {
      idle = new CompletableFuture<>();
    }
    Piece piece = new Piece(executor, code);
    unfinished.add(piece);
    executor.execute(piece);
  }

  @Override
  public CompletableFuture<Void> whenIdle() {
    return idle;
  }

  @Override
  public CompletableFuture<Void> whenEnded() {
    if (stopping == null) {
      stopping = new Call(kernel, true, () -> {});
    }
    Call clock = stopping;
    Call wait = kernel.background();
    CompletableFuture<Void> ended = new CompletableFuture<>();
    wait.onDone(() -> ended.complete(null));
    idle.thenRun(wait::end);
    lookUntilDone(wait, clock);
    return ended;
  }

  private void lookUntilDone(Call wait, Call clock) {
    if (wait.isDone()) {
      return;
    }
    if (!givenUp && clock.elapsed().compareTo(limit.get()) >= 0) {
      givenUp = true;
      LOG.warn(
          "{} has not ended {} ms after it was told to, so its successor may now overlap it."
              + " Make it stop sooner, or raise the stop timeout.",
          name,
          limit.get().toMillis());
    }
    if (givenUp) {
      wait.end();
      return;
    }
    // Not at once: a stack trace stops every thread, and most work has ended by then.
    wait.pause(TIME_BETWEEN_LOOKS)
        .thenRun(
            () -> {
              if (isHeldUpByExit()) {
                wait.end();
              }
              lookUntilDone(wait, clock);
            });
  }

  /** Code that called System.exit never goes on, and waits for the hook that may be closing us. */
  private boolean isHeldUpByExit() {
    List<Executor> stuck =
        unfinished.stream().filter(Piece::isExiting).map(piece -> piece.executor).toList();
    return unfinished.stream().allMatch(piece -> stuck.contains(piece.executor));
  }

  private final class Piece implements Runnable {
    final Executor executor;
    private final Runnable code;
    private volatile @Nullable Thread thread;

    Piece(Executor executor, Runnable code) {
      this.executor = executor;
      this.code = code;
    }

    @Override
    public void run() {
      thread = Thread.currentThread();
      CURRENT.set(UserWork.this);
      try {
        code.run();
      } finally {
        CURRENT.remove();
        kernel.loop().execute(this::finish);
      }
    }

    boolean isExiting() {
      Thread running = thread;
      return running != null
          && Arrays.stream(running.getStackTrace())
              .anyMatch(frame -> frame.getClassName().equals("java.lang.Shutdown"));
    }

    private void finish() {
      unfinished.remove(this);
      if (unfinished.isEmpty()) {
        idle.complete(null);
      }
    }
  }
}
