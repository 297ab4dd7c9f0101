package dev.docent.core.internal.session;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Throwables;
import com.google.common.collect.Comparators;
import dev.docent.core.OutcomeUnknownException;
import dev.docent.core.UnavailableException;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Operation;
import dev.docent.core.recipe.Registration;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The bridge from a user's thread to logic on the loop. */
final class Invocation<T> implements Operation<T> {
  private static final Duration BETWEEN_LOOKS = Duration.ofMillis(500);
  private static final Duration LEAST_TIME_TO_ANSWER = Duration.ofSeconds(1);

  private static final Duration TIME_TO_RECONNECT = Duration.ofSeconds(2);

  /** Enough to make a recipe's missing parents, and then be granted. */
  private static final int LEAST_ROUND_TRIPS = 12;

  private final Kernel kernel;
  private final String what;
  private final Function<Call, CompletableFuture<T>> body;
  private final CompletableFuture<T> outcome = new CompletableFuture<>();
  private @Nullable Duration timeout;
  private boolean limitsWaitingOnly;
  private boolean needsOpenClient = true;
  private @Nullable T fallback;
  private Consumer<? super T> undo = result -> {};

  Invocation(Kernel kernel, String what, Function<Call, CompletableFuture<T>> body) {
    this.kernel = kernel;
    this.what = what;
    this.body = body;
    timeout = kernel.settings().operationTimeout();
  }

  @Override
  public Operation<T> within(Duration limit) {
    timeout = limit;
    limitsWaitingOnly = true;
    return this;
  }

  @Override
  public Operation<T> deadline(Duration limit) {
    timeout = limit;
    limitsWaitingOnly = false;
    return this;
  }

  @Override
  public Operation<T> withoutDeadline() {
    timeout = null;
    return this;
  }

  @Override
  public Operation<T> evenIfClosed() {
    needsOpenClient = false;
    return this;
  }

  @Override
  public Operation<T> orElse(T value) {
    fallback = value;
    return this;
  }

  @Override
  public Operation<T> undoing(Consumer<? super T> undo) {
    this.undo = undo;
    return this;
  }

  @Override
  public Operation<Optional<T>> optionalWithin(Duration limit) {
    return new Invocation<>(kernel, what, call -> body.apply(call).thenApply(Optional::of))
        .within(limit)
        .orElse(Optional.empty())
        .undoing(result -> result.ifPresent(undo));
  }

  @Override
  public T await() throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException("Interrupted before trying to " + what);
    }
    Call call = startBlocking();
    try {
      wakeUp().get();
      return outcome.get();
    } catch (ExecutionException e) {
      throw forCaller(e);
    } catch (InterruptedException e) {
      abandon(call);
      throw e;
    }
  }

  @Override
  public T awaitUninterruptibly() {
    startBlocking();
    try {
      wakeUp().join();
      return outcome.join();
    } catch (CompletionException e) {
      throw forCaller(e);
    }
  }

  @Override
  public <R> CompletableFuture<R> async(Function<? super T, R> finish) {
    CompletableFuture<R> forUser = new CompletableFuture<>();
    Call call = start();
    forUser.whenComplete(
        (result, error) -> {
          if (!call.isDone()) {
            kernel.loop().execute(call::end);
          }
        });
    Futures.on(
        outcome,
        result -> kernel.callbacks().execute(() -> deliver(call, result, finish, forUser)),
        error -> kernel.callbacks().execute(() -> forUser.completeExceptionally(error)));
    return forUser;
  }

  private <R> void deliver(
      Call call, T result, Function<? super T, R> finish, CompletableFuture<R> forUser) {
    boolean taken = false;
    try {
      taken = forUser.complete(finish.apply(result));
    } catch (Throwable e) {
      forUser.completeExceptionally(e);
    }
    if (!taken) {
      kernel.loop().execute(() -> undo(call, result));
    }
  }

  private void undo(Call call, T result) {
    undo.accept(result);
    call.undo();
  }

  private CompletableFuture<Void> wakeUp() {
    CompletableFuture<Void> sleeper = new CompletableFuture<>();
    outcome.whenComplete((result, error) -> kernel.loop().wake(sleeper));
    return sleeper;
  }

  private Call startBlocking() {
    Call call = start();
    if (!outcome.isDone()) {
      try {
        kernel.platform().checkMayBlock(what);
      } catch (RuntimeException | Error e) {
        abandon(call);
        throw e;
      }
    }
    return call;
  }

  private Call start() {
    checkState(!kernel.loop().isCurrent(), "An operation cannot start on the loop");
    Attempt attempt = new Attempt();
    kernel.loop().execute(attempt::run);
    return attempt.call;
  }

  private void abandon(Call call) {
    kernel
        .loop()
        .execute(
            () -> {
              call.end();
              outcome.thenAccept(result -> undo(call, result));
            });
  }

  private final class Attempt {
    final boolean hasTime = timeout == null || timeout.compareTo(Duration.ZERO) > 0;
    final Call call = new Call(kernel, hasTime, this::giveUp);

    void run() {
      if (needsOpenClient) {
        call.onDone(kernel.onClose(() -> fail(Kernel.closedError()))::cancel);
      }
      if (!hasTime && !limitsWaitingOnly) {
        call.explainDelay(() -> Optional.of("its deadline had passed before it began"));
        expire();
      }
      if (call.isDone()) {
        return;
      }
      Futures.on(Futures.attempt(() -> body.apply(call)), this::succeed, this::fail);
      if (!hasTime) {
        kernel.loop().execute(this::onLimit);
      } else if (timeout != null) {
        after(timeout, this::onLimit);
      }
    }

    void onLimit() {
      if (call.stopWaiting() || !limitsWaitingOnly) {
        expire();
        return;
      }
      Duration left = timeLeftToAnswer();
      if (mayStillBeAnswered() && left.compareTo(Duration.ZERO) > 0) {
        after(Comparators.min(left, BETWEEN_LOOKS), this::onLimit);
      } else {
        expire();
      }
    }

    // An outage that began during the call gets a moment to end; one from before it gets none.
    boolean mayStillBeAnswered() {
      return kernel.state().isConnected()
          || call.mayHaveWritten()
          || kernel.outage().compareTo(Comparators.min(call.elapsed(), TIME_TO_RECONNECT)) < 0;
    }

    Duration timeLeftToAnswer() {
      Session session = kernel.connectedSession();
      Duration roundTrip = session == null ? Duration.ZERO : session.roundTrip();
      Duration least = LEAST_TIME_TO_ANSWER.plus(roundTrip.multipliedBy(LEAST_ROUND_TRIPS));
      Duration most = kernel.settings().operationTimeout();
      return (hasTime ? Comparators.min(least, most) : most).minus(call.elapsed());
    }

    void after(Duration delay, Runnable step) {
      if (!call.isDone()) {
        call.onDone(kernel.loop().schedule(delay, step)::cancel);
      }
    }

    // The call ends first, so that its clean-up is sent ahead of the caller's next request.
    void succeed(T result) {
      if (call.isDone()) {
        undo(call, result);
      } else {
        call.end();
        outcome.complete(result);
      }
    }

    void fail(Throwable error) {
      if (!call.isDone()) {
        call.end();
        call.undo();
        boolean closed = error instanceof SessionEnded && kernel.isClosed();
        outcome.completeExceptionally(call.explained(closed ? Kernel.closedError() : error));
      }
    }

    // A refused try answers once its clean-up has landed. Until then its node would make another
    // client's try fail on a lock that is free.
    void giveUp() {
      Session session = kernel.connectedSession();
      T refusal = fallback;
      if (call.mayWait() || refusal == null || session == null || call.isDone()) {
        expire();
        return;
      }
      Optional<CompletableFuture<?>> earlier = session.wire().lastAwaited();
      call.end();
      kernel
          .loop()
          .execute(
              () -> {
                Optional<CompletableFuture<?>> cleanUp = session.wire().lastAwaited();
                if (cleanUp.isEmpty() || cleanUp.equals(earlier)) {
                  outcome.complete(refusal);
                } else {
                  answerAfter(cleanUp.get(), () -> outcome.complete(refusal));
                }
              });
    }

    void answerAfter(CompletableFuture<?> cleanUp, Runnable answer) {
      Registration deadline = kernel.loop().schedule(timeLeftToAnswer(), answer);
      cleanUp.whenComplete(
          (unused, error) -> {
            deadline.cancel();
            answer.run();
          });
    }

    void expire() {
      if (call.isDone()) {
        return;
      }
      if (fallback != null) {
        succeed(fallback);
        return;
      }
      String late =
          "Could not %s within %d ms: %s."
              .formatted(
                  what,
                  call.elapsed().toMillis(),
                  call.obstacle().orElseGet(kernel::describeConnection));
      fail(
          call.mayHaveWritten()
              ? new OutcomeUnknownException(
                  late + " It may have landed; look before you repeat it.")
              : new UnavailableException(late + " Nothing was changed; try again."));
    }
  }

  private static RuntimeException forCaller(Exception wrapped) {
    Throwable error = Objects.requireNonNullElse(wrapped.getCause(), wrapped);
    Throwables.throwIfInstanceOf(error, Error.class);
    // The loop's stack would not show which call this was.
    error.addSuppressed(new CalledFrom());
    return error instanceof RuntimeException unchecked
        ? unchecked
        : new IllegalStateException(error);
  }

  private static final class CalledFrom extends RuntimeException {}
}
