package dev.docent.sync;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.DocentClient;
import dev.docent.core.Node;
import dev.docent.core.RefusedException;
import dev.docent.core.Transaction;
import dev.docent.core.internal.Call;
import dev.docent.core.internal.Futures;
import dev.docent.core.internal.Kernel;
import dev.docent.core.internal.Operation;
import dev.docent.core.internal.Registration;
import dev.docent.core.internal.Session;
import dev.docent.core.internal.ZPaths;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntUnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.zookeeper.Watcher.Event.EventType;

/**
 * A latch that opens when it has been counted down to zero, by any processes. The count is durable:
 * it stays when those who counted have gone, and the latch stays open until it is reset.
 *
 * <p><b>Guarantee:</b> each count-down that returns was applied exactly once. A wait returns only
 * if the count was zero at a moment during the call.
 *
 * <p><b>Cost:</b> a count-down is an update of a {@link DistributedAtomicLong}. Only the last one
 * wakes the waiters.
 *
 * <p><b>Failure:</b> a count-down fails as a counter's update does. A wait carries on through
 * reconnects and new sessions. Opening one path with two counts throws {@link RefusedException}.
 */
public final class DistributedCountDownLatch {
  /** The count that it started at, and what is left. */
  private static final Format FORMAT = new Format("latch", 2);

  /** Follows that line, and names the child that tells this latch from one made anew. */
  private static final Pattern PIN = Pattern.compile("(?<=\n)pin-[0-9a-f-]{36}$");

  private final Kernel kernel;
  private final String path;
  private final int count;

  /** Exists while nothing is left, so that waiters need not watch each step. */
  private final String open;

  /** Comes and goes as the latch opens. Its event gives the count, which a later read may not. */
  private final String marker;

  /** Nothing is sent until it is used. The first count-down creates the node and its parents. */
  public DistributedCountDownLatch(DocentClient client, String path, int count) {
    checkArgument(count >= 0, "A latch's count cannot be negative, as %s is", count);
    this.kernel = Kernel.of(client);
    this.path = ZPaths.checkedBelowRoot(path);
    this.count = count;
    open = ZPaths.child(path, "open");
    marker = ZPaths.child(path, "opening-" + count);
  }

  /** Takes one off the count unless it is zero, and returns what is left. */
  public int countDown() throws InterruptedException {
    return decrement().await();
  }

  public CompletableFuture<Integer> countDownAsync() {
    return decrement().async();
  }

  /** What is left, after every count-down that anyone completed before this call. */
  public int getCount() throws InterruptedException {
    return reading().await();
  }

  public CompletableFuture<Integer> getCountAsync() {
    return reading().async();
  }

  /** Waits until the count is zero, however long it takes. */
  public void await() throws InterruptedException {
    opening().await();
  }

  /** The JDK's form of {@link #tryAwait}. */
  public boolean await(long time, TimeUnit unit) throws InterruptedException {
    return tryAwait(Duration.ofNanos(unit.toNanos(time)));
  }

  /** Returns whether the count was zero in time, which covers connecting too. Zero only looks. */
  public boolean tryAwait(Duration timeout) throws InterruptedException {
    return opening().optionalWithin(timeout).await().isPresent();
  }

  /** Cancelling the future ends the wait. */
  public CompletableFuture<Void> awaitAsync() {
    return opening().async(opened -> null);
  }

  /**
   * Puts the count back to its start. A waiter that was disconnected for the whole time that the
   * latch was open waits for the next opening.
   */
  public void reset() throws InterruptedException {
    change("reset", left -> count).await();
  }

  public CompletableFuture<Void> resetAsync() {
    return change("reset", left -> count).async(left -> null);
  }

  private Operation<Integer> decrement() {
    return change("count down", left -> Math.max(0, left - 1));
  }

  private Operation<Integer> change(String verb, IntUnaryOperator step) {
    return kernel.operation(
        verb + " the latch " + path,
        call ->
            Updater.submit(call, path, this::pinOf, stored -> completedFuture(edit(stored, step))));
  }

  private Updater.Edit<Integer> edit(Optional<byte[]> stored, IntUnaryOperator step) {
    int before = leftIn(stored);
    int after = step.applyAsInt(before);
    if (after == before) {
      return Updater.Edit.none(after);
    }
    Transaction alongside = new Transaction();
    String pin = stored.flatMap(DistributedCountDownLatch::pinIn).orElse("");
    // Only with the node, so that the two have one ACL policy: a check needs permission to read.
    if (stored.isEmpty()) {
      pin = "pin-" + UUID.randomUUID();
      alongside.create(ZPaths.child(path, pin), new byte[0]);
    }
    if (after == 0) {
      alongside.create(marker, new byte[0]).delete(marker).create(open, new byte[0]);
    } else if (before == 0) {
      alongside.delete(open);
    }
    return new Updater.Edit<>(
        FORMAT.encode(List.of(count, after), pin.getBytes(UTF_8)), after, alongside);
  }

  private Optional<String> pinOf(Node node) {
    return pinIn(node.data()).map(name -> ZPaths.child(path, name));
  }

  private static Optional<String> pinIn(byte[] stored) {
    return PIN.matcher(new String(stored, UTF_8)).results().findFirst().map(MatchResult::group);
  }

  private Operation<Integer> reading() {
    return kernel.operation("read the latch " + path, call -> call.inAnySession(this::left));
  }

  private Operation<Boolean> opening() {
    return kernel
        .operation(
            "wait on the latch " + path,
            call -> call.inAnySession(session -> waitIn(session, call)).thenApply(v -> true))
        .withoutDeadline();
  }

  private CompletableFuture<Void> waitIn(Session session, Call call) {
    return left(session).thenCompose(left -> left == 0 ? Futures.done() : untilOpen(session, call));
  }

  private CompletableFuture<Void> untilOpen(Session session, Call call) {
    AtomicBoolean withOurCount = new AtomicBoolean();
    Registration watch =
        call.mayWait()
            ? session.watches().existence(marker, e -> withOurCount.set(e == EventType.NodeCreated))
            : Registration.NONE;
    return Waits.until(
            call,
            listener -> session.watches().existence(open, listener),
            Optional::isPresent,
            EventType.NodeCreated)
        .whenComplete((unused, error) -> watch.cancel())
        .thenCompose(
            unused ->
                withOurCount.get()
                    ? Futures.done()
                    // Whoever counted may have opened it with a smaller count than ours.
                    : session.get(path).thenAccept(node -> leftIn(node.map(Node::data))));
  }

  private CompletableFuture<Integer> left(Session session) {
    return session
        .unbroken(() -> session.catchUp().thenCombine(session.get(path), (unused, node) -> node))
        .thenApply(node -> leftIn(node.map(Node::data)));
  }

  private int leftIn(Optional<byte[]> stored) {
    if (stored.isEmpty() || stored.get().length == 0) {
      return count;
    }
    List<Integer> numbers =
        FORMAT.decode(
            path, stored.get(), data -> data.fields().stream().map(Integer::valueOf).toList());
    if (numbers.get(0) != count) {
      throw new RefusedException(
          "%s counts down from %d, but this latch was opened with %d. Open it with %2$d, or delete its subtree to start afresh."
              .formatted(path, numbers.get(0), count));
    }
    return numbers.get(1);
  }
}
