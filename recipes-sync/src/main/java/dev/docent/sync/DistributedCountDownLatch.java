package dev.docent.sync;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.docent.core.ConflictException;
import dev.docent.core.DocentClient;
import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.RefusedException;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Operation;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.ZPaths;
import dev.docent.sync.Batch.Edit;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.IntUnaryOperator;
import org.apache.zookeeper.ZooDefs;

/**
 * A latch that opens when it has been counted down to zero, by any processes. The count is durable:
 * it stays when those who counted have gone, and the latch stays open until it is reset.
 *
 * <p><b>Guarantee:</b> each count-down that returns was applied exactly once. A wait returns only
 * if the count was zero at a moment during the call, and does even if it is reset at once.
 *
 * <p><b>Cost:</b> a count-down is an update of a {@link DistributedAtomicLong}. Only the last one
 * wakes the waiters.
 *
 * <p><b>Failure:</b> a count-down fails as a counter's update does. A wait carries on through
 * reconnects and new sessions. Opening one path with two counts throws {@link RefusedException}.
 */
public final class DistributedCountDownLatch {
  /** A server keeps an event from those who may not read its node, and this one holds nothing. */
  private static final NodeOptions MARKER =
      NodeOptions.persistent().withAcl(ZooDefs.Ids.READ_ACL_UNSAFE);

  private final Recipes recipes;
  private final String path;
  private final int count;

  /** Exists while nothing is left, so that waiters need not watch each step. */
  private final String open;

  /** Comes and goes as the latch opens. Its event gives the count, which a later read may not. */
  private final String marker;

  /** Nothing is sent until it is used. The first count-down creates the node and its parents. */
  public DistributedCountDownLatch(DocentClient client, String path, int count) {
    checkArgument(count >= 0, "A latch's count cannot be negative, as %s is", count);
    this.recipes = client.recipes();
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

  /** Puts the count back to its start. Those who were waiting when it opened are still released. */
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
    return recipes.operation(
        verb + " the latch " + path,
        s ->
            Futures.recover(
                Updater.submit(s, path, this::pinOf, stored -> completedFuture(edit(stored, step))),
                ConflictException.class,
                conflict ->
                    conflict.path().equals(open)
                        ? mendOpen(s).thenCompose(mended -> s.restart())
                        : failedFuture(conflict)));
  }

  /** Someone has deleted that child, or changed the count without it. */
  private CompletableFuture<?> mendOpen(Scope s) {
    return s.read(Query.data(path))
        .thenCompose(
            seen -> {
              if (seen.node(path).isEmpty()) {
                return Futures.done();
              }
              Transaction mend =
                  LatchState.of(path, count, seen.node(path).map(Node::data)).left() == 0
                      ? new Transaction().create(open, new byte[0])
                      : new Transaction().delete(open);
              return Futures.recover(
                  Futures.discard(s.commitOwn(mend, seen.versionOnly(path))),
                  ConflictException.class,
                  mendedAlready -> Futures.done());
            });
  }

  private Edit<Integer> edit(Optional<byte[]> stored, IntUnaryOperator step) {
    LatchState before = LatchState.of(path, count, stored);
    int left = step.applyAsInt(before.left());
    if (left == before.left()) {
      return Edit.none(left);
    }
    LatchState after = before.withLeft(left);
    Transaction alongside = new Transaction();
    // Only with the node, so that the two have one ACL policy: a check needs permission to read.
    if (stored.isEmpty()) {
      String pin = "pin-" + recipes.newId();
      after = after.withPin(pin);
      alongside.create(ZPaths.child(path, pin), new byte[0]);
    }
    if (left == 0) {
      alongside.create(marker, new byte[0], MARKER).delete(marker).create(open, new byte[0]);
    } else if (before.left() == 0) {
      alongside.delete(open);
    }
    return new Edit<>(after.encode(), left, alongside);
  }

  private Optional<String> pinOf(Node node) {
    return LatchState.pinIn(node.data()).map(name -> ZPaths.child(path, name));
  }

  private Operation<Integer> reading() {
    return recipes.operation(
        "read the latch " + path,
        s ->
            s.read(Query.data(path).latest())
                .thenApply(
                    seen -> LatchState.of(path, count, seen.node(path).map(Node::data)).left()));
  }

  private Operation<Boolean> opening() {
    LatchWait wait = new LatchWait(path, count, marker, open);
    return recipes.operation("wait on the latch " + path, wait::run).withoutDeadline();
  }
}
