package dev.docent.core.recipe;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.docent.core.ConflictException;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The few combinators that {@link CompletableFuture} lacks. */
public final class Futures {
  private static final Logger LOG = LoggerFactory.getLogger(Futures.class);

  /** As a thread's handler, it also hears of the bugs that the loop survives on that thread. */
  public interface BugHandler extends Thread.UncaughtExceptionHandler {}

  private Futures() {}

  /** A future to complete later. Waiting for it, or for what depends on it, fails at once. */
  public static <T> CompletableFuture<T> pending() {
    return new Pending<>();
  }

  /** Logs what the task throws, so that the loop can go on. */
  public static void runLogged(Runnable task) {
    try {
      task.run();
    } catch (Throwable e) {
      LOG.error("A recipe's task failed; please report this as a bug", e);
      Thread thread = Thread.currentThread();
      if (thread.getUncaughtExceptionHandler() instanceof BugHandler handler) {
        handler.uncaughtException(thread, e);
      }
    }
  }

  public static CompletableFuture<Void> done() {
    return completedFuture(null);
  }

  public static CompletableFuture<Void> discard(CompletableFuture<?> future) {
    return future.thenAccept(unused -> {});
  }

  /** The failure itself, without the wrapper that dependent stages add. */
  public static Throwable cause(Throwable error) {
    return error instanceof CompletionException && error.getCause() != null
        ? error.getCause()
        : error;
  }

  public static boolean isConflict(Throwable error, ConflictException.Reason reason) {
    return cause(error) instanceof ConflictException conflict && conflict.reason() == reason;
  }

  /** Calls one of the two. Unlike {@code whenComplete}, it logs what they throw. */
  public static <T> void on(
      CompletableFuture<T> future, Consumer<? super T> success, Consumer<Throwable> failure) {
    future.handle(
        (value, error) -> {
          runLogged(
              error == null ? () -> success.accept(value) : () -> failure.accept(cause(error)));
          return true;
        });
  }

  /** Completes {@code to} as {@code from} completes. */
  public static <T> void relay(CompletableFuture<? extends T> from, CompletableFuture<T> to) {
    on(from, to::complete, to::completeExceptionally);
  }

  /** Turns what the step throws into a failed future. */
  public static <T> CompletableFuture<T> attempt(Supplier<CompletableFuture<T>> step) {
    try {
      return step.get();
    } catch (RuntimeException e) {
      return failedFuture(e);
    }
  }

  /** Carries on with {@code next} after a failure of the given type. */
  public static <T, E extends Throwable> CompletableFuture<T> recover(
      CompletableFuture<T> future, Class<E> type, Function<E, CompletableFuture<T>> next) {
    return future.exceptionallyCompose(
        error ->
            type.isInstance(cause(error))
                ? next.apply(type.cast(cause(error)))
                : failedFuture(error));
  }

  /** Carries on with {@code next} after a conflict of the given kind. */
  public static <T> CompletableFuture<T> onConflict(
      CompletableFuture<T> future,
      ConflictException.Reason reason,
      Supplier<CompletableFuture<T>> next) {
    return future.exceptionallyCompose(
        error -> isConflict(error, reason) ? next.get() : failedFuture(error));
  }

  /** Repeats a step for as long as it fails in a way that {@code again} accepts. */
  public static <T> CompletableFuture<T> retry(
      Supplier<CompletableFuture<T>> step, Predicate<Throwable> again) {
    CompletableFuture<T> result = pending();
    retry(step, again, result);
    return result;
  }

  private static <T> void retry(
      Supplier<CompletableFuture<T>> step,
      Predicate<Throwable> again,
      CompletableFuture<T> result) {
    on(
        attempt(step),
        result::complete,
        error -> {
          if (again.test(error)) {
            retry(step, again, result);
          } else {
            result.completeExceptionally(error);
          }
        });
  }

  /** Repeats a step until it finds something, or fails. */
  public static <T> CompletableFuture<T> repeat(Supplier<CompletableFuture<Optional<T>>> step) {
    CompletableFuture<T> result = pending();
    repeat(step, result);
    return result;
  }

  private static <T> void repeat(
      Supplier<CompletableFuture<Optional<T>>> step, CompletableFuture<T> result) {
    CompletableFuture<Optional<T>> running = attempt(step);
    // Looping over finished steps keeps the stack flat.
    while (running.isDone() && !running.isCompletedExceptionally() && running.join().isEmpty()) {
      running = attempt(step);
    }
    on(
        running,
        found -> found.ifPresentOrElse(result::complete, () -> repeat(step, result)),
        result::completeExceptionally);
  }

  /** Runs a step for each item, one after another, stopping at the first failure. */
  public static <T> CompletableFuture<Void> forEach(
      Iterable<T> items, Function<T, CompletableFuture<?>> step) {
    Iterator<T> left = items.iterator();
    return discard(
        repeat(
            () ->
                left.hasNext()
                    ? step.apply(left.next()).thenApply(done -> Optional.empty())
                    : completedFuture(Optional.of(true))));
  }

  /** All the results, in order, once every future has completed. */
  public static <T> CompletableFuture<List<T>> all(List<CompletableFuture<T>> futures) {
    return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new))
        .thenApply(unused -> futures.stream().map(CompletableFuture::join).toList());
  }
}
