package dev.docent.core.internal.session;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Operation;
import dev.docent.core.recipe.Registration;
import dev.docent.core.recipe.Signal;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * The life of one piece of work: a user's call, or a recipe's background activity. It ends with its
 * result, its deadline, a cancel or the client's close, and whatever waits on its behalf must then
 * stop waiting.
 */
public final class Call {
  /** What a call has in common with the parts that inherit from it. */
  private static final class Whole {
    boolean mayWait;
    boolean hasWaited;
    int writesThatMayHaveLanded;
    Supplier<Optional<String>> obstacle = Optional::empty;
    UnaryOperator<Throwable> explanation = error -> error;
    final Signal<Call> undone = new Signal<>();

    Whole(boolean mayWait) {
      this.mayWait = mayWait;
    }
  }

  /** It is thrown often and shown to nobody, so it has no stack trace. */
  private static final class Ended extends CancellationException {
    Ended() {
      super("The call has ended");
    }

    @Override
    public synchronized Throwable fillInStackTrace() {
      return this;
    }
  }

  private final Kernel kernel;
  private final Whole whole;
  private final Runnable onGiveUp;
  private final long startedAt;
  private final Signal<Call> ended = new Signal<>();
  private volatile boolean done;

  Call(Kernel kernel, boolean mayWait, Runnable onGiveUp) {
    this(kernel, new Whole(mayWait), onGiveUp);
  }

  private Call(Kernel kernel, Whole whole, Runnable onGiveUp) {
    this.kernel = kernel;
    this.whole = whole;
    this.onGiveUp = onGiveUp;
    startedAt = kernel.now();
  }

  /** Safe on any thread. */
  public boolean isDone() {
    return done;
  }

  /**
   * False if the caller has no time to wait for others: {@link #giveUp()} rather than wait. Ask
   * only when about to wait. A call that has never been told yes outlasts a short time limit, so
   * that it gets whatever a call with no time at all would.
   */
  public boolean mayWait() {
    whole.hasWaited |= whole.mayWait;
    return whole.mayWait;
  }

  /** What {@link #mayWait()} would say now, for choosing a way rather than starting to wait. */
  public boolean hasTime() {
    return whole.mayWait;
  }

  /** Allows no more waiting, and returns whether there has been any. */
  boolean stopWaiting() {
    whole.mayWait = false;
    return whole.hasWaited;
  }

  /** Ends the call as its deadline would. */
  public void giveUp() {
    onGiveUp.run();
    end();
  }

  public Duration elapsed() {
    return Duration.ofNanos(kernel.now() - startedAt);
  }

  /** Runs the action when the call ends for any reason; at once if it has. */
  public Registration onDone(Runnable action) {
    if (done) {
      action.run();
      return Registration.NONE;
    }
    return ended.once(call -> action.run());
  }

  /** A connected session, once there is one. It fails if the call ends first. */
  public CompletableFuture<Session> session() {
    if (done) {
      return over();
    }
    Session current = kernel.connectedSession();
    return current != null ? completedFuture(current) : next(kernel.connections());
  }

  /**
   * Runs work in a connected session, and again from the start in the next if that one ends. Only
   * for work that leaves nothing behind when its session ends.
   */
  public <T> CompletableFuture<T> inAnySession(Function<Session, CompletableFuture<T>> work) {
    return Futures.retry(() -> session().thenCompose(work), error -> error instanceof SessionEnded);
  }

  /** The signal's next value. It fails if the call ends first. */
  public <T> CompletableFuture<T> next(Signal<T> signal) {
    CompletableFuture<T> value = Futures.pending();
    return until(value, signal.once(value::complete));
  }

  /** Completes after a delay. It fails if the call ends first. */
  public CompletableFuture<Void> pause(Duration delay) {
    CompletableFuture<Void> due = Futures.pending();
    return until(due, kernel.loop().schedule(delay, () -> due.complete(null)));
  }

  /** Ties a wait to this call: if the call ends first, its source is cancelled and it fails. */
  public <T> CompletableFuture<T> until(CompletableFuture<T> wait, Registration source) {
    Registration tie =
        onDone(
            () -> {
              source.cancel();
              Futures.relay(over(), wait);
            });
    wait.whenComplete((value, error) -> tie.cancel());
    return wait;
  }

  /** From now on, a missed deadline is reported as an unknown outcome. */
  public void writeSent() {
    whole.writesThatMayHaveLanded++;
  }

  /** Takes back one {@link #writeSent()}, for a write that certainly had no effect. */
  public void writeFailed() {
    whole.writesThatMayHaveLanded--;
  }

  /** Lets the error of a missed deadline name what the call was waiting for, if anything. */
  public void explainDelay(Supplier<Optional<String>> obstacle) {
    whole.obstacle = obstacle;
  }

  Optional<String> obstacle() {
    return whole.obstacle.get();
  }

  /** Lets work that is done in parts add how far it got to any error, a missed deadline's too. */
  public void explainFailure(UnaryOperator<Throwable> explanation) {
    whole.explanation = explanation;
  }

  Throwable explained(Throwable error) {
    return whole.explanation.apply(error);
  }

  public boolean mayHaveWritten() {
    return whole.writesThatMayHaveLanded > 0;
  }

  /** One part of this call, which ends with it and can also end, or give up, alone. */
  public Call part(Runnable onPartGivingUp) {
    return adopt(new Call(kernel, whole, onPartGivingUp));
  }

  /** A part that may wait or not, whatever this call may. */
  public Call part(boolean partMayWait, Runnable onPartGivingUp) {
    return adopt(new Call(kernel, partMayWait, onPartGivingUp));
  }

  private Call adopt(Call part) {
    part.onDone(onDone(part::end)::cancel);
    return part;
  }

  /** Runs the action if the call's result does not reach its caller. */
  public void onUndo(Runnable action) {
    whole.undone.once(call -> action.run());
  }

  public void undo() {
    whole.undone.fire(this);
  }

  /** Ends a background call. An {@link Operation} ends its own. */
  public void end() {
    if (!done) {
      done = true;
      ended.fire(this);
    }
  }

  /** What a step of an ended call fails with. Nobody is waiting for it any more. */
  public static <T> CompletableFuture<T> over() {
    CompletableFuture<T> step = Futures.pending();
    step.completeExceptionally(endedError());
    return step;
  }

  public static CancellationException endedError() {
    return new Ended();
  }
}
