package dev.docent.system.simulation;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.Contender;
import dev.docent.core.InterProcessLock;
import dev.docent.core.Lease;
import dev.docent.core.LeaseLostException;
import dev.docent.core.Node;
import dev.docent.core.Subscription;
import dev.docent.lock.LockBreaker;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Predicate;

/** What the workloads of all locks share. */
abstract class LockWorkload extends Workload {
  /** A slower refusal may be the end of the caller's patience with the ensemble. */
  private static final Duration PROMPT = Duration.ofMillis(400);

  final Holders holders = new Holders(run);
  private final Map<String, Fact<List<String>>> lines = new HashMap<>();
  private final Set<Long> deposedTokens = new HashSet<>();

  LockWorkload(Run run) {
    super(run);
  }

  /** Acquires the lock in any async form, uses it and releases it. */
  final CompletableFuture<?> useLock(
      Actor actor, InterProcessLock lock, String path, boolean exclusive) {
    long askedAt = run.now();
    return withLock(
        actor,
        lock,
        List.of(path),
        lease -> {
          holders.granted(actor, lease, path, exclusive, askedAt);
          return holders.useAndClose(actor, lease);
        });
  }

  /** However short its timeout, a try is refused only if somebody else was there. */
  final CompletableFuture<?> withLock(
      Actor actor,
      InterProcessLock lock,
      List<String> paths,
      Function<Lease, CompletableFuture<?>> use) {
    if (run.isCalm() || random.nextBoolean()) {
      return actor
          .call("acquire", lock.acquireAsync())
          .thenCompose(lease -> hold(actor, lease, use));
    }
    Duration timeout = actor.timeout();
    long askedAt = run.now();
    Predicate<String> wasContended =
        path -> {
          List<List<String>> seen = line(path).since(askedAt);
          return !seen.get(0).isEmpty()
              || seen.stream().flatMap(List::stream).distinct().count() > 1;
        };
    paths.forEach(this::line);
    return tryIt(
        actor,
        actor.call("tryAcquire " + timeout, lock.tryAcquireAsync(timeout)),
        use,
        () -> paths.stream().anyMatch(wasContended));
  }

  /**
   * Uses what a try grants.
   *
   * @param hadReason says whether the tree explains a refusal
   */
  final CompletableFuture<?> tryIt(
      Actor actor,
      CompletableFuture<Optional<Lease>> attempt,
      Function<Lease, CompletableFuture<?>> use,
      BooleanSupplier hadReason) {
    long askedAt = run.now();
    AtomicBoolean inTouch = new AtomicBoolean(actor.client.state().isConnected());
    Subscription watching = actor.client.onStateChange(changed -> inTouch.set(false));
    return attempt
        .whenComplete((lease, error) -> watching.close())
        .thenCompose(
            lease -> {
              run.check(
                  lease.isPresent()
                      || !(inTouch.get() && actor.client.state().isConnected())
                      || run.now() - askedAt > PROMPT.toNanos()
                      || hadReason.getAsBoolean(),
                  () -> actor + " was refused although there was room throughout");
              return lease.isEmpty() ? completedFuture(null) : hold(actor, lease.get(), use);
            });
  }

  /** Deposes the holders among those seen, a while later. No other lease may suffer. */
  final CompletableFuture<?> breakLock(
      Actor actor, String path, CompletableFuture<List<Contender>> looking) {
    return actor
        .call("look", looking)
        .thenCompose(
            seen -> actor.pause().thenApply(v -> seen.stream().filter(Contender::holding).toList()))
        .thenCompose(
            seen -> {
              for (Contender holder : seen) {
                holders.expectLossOf(holder.node());
                deposedTokens.add(holder.token());
              }
              long began = run.now();
              return actor
                  .call("depose", new LockBreaker(actor.client, path).deposeAsync(seen))
                  .thenAccept(
                      deposed ->
                          run.check(
                              run.wasRestoredSince(began)
                                  || seen.stream()
                                      .noneMatch(
                                          holder ->
                                              tree.get(holder.node().path())
                                                  .equals(Optional.of(holder.node()))),
                              () -> "not all of " + seen + " are gone"));
            });
  }

  private CompletableFuture<Void> hold(
      Actor actor, Lease lease, Function<Lease, CompletableFuture<?>> use) {
    lease
        .whenLost()
        .thenRun(
            () ->
                run.check(
                    !actor.isOpen()
                        || run.mayHaveCostLeases()
                        || deposedTokens.contains(lease.token()),
                    () -> actor + " lost its lease in an outage far shorter than T/4"));
    return Outcome.allowing(
            error -> error instanceof LeaseLostException && deposedTokens.contains(lease.token()),
            use.apply(lease))
        .thenRun(() -> {});
  }

  private Fact<List<String>> line(String path) {
    return lines.computeIfAbsent(
        path,
        unused ->
            new Fact<>(
                run,
                "the line at " + path,
                () ->
                    tree.subtree(path).stream()
                        .filter(node -> node.stat().getEphemeralOwner() != 0)
                        .map(Node::path)
                        .toList()));
  }

  @Override
  boolean mayRemain(Node node) {
    return node.path().startsWith(Holders.FENCED);
  }
}
