package dev.docent.queue;

import dev.docent.core.Transaction;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Registration;
import dev.docent.core.recipe.Work;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a listener: so many slots, each of which takes an item, has it handled on a thread to
 * itself, settles it and starts again. An idle slot parks no thread.
 */
final class Workers<T> implements QueueListener {
  private static final Logger LOG = LoggerFactory.getLogger(Workers.class);
  private static final Duration PAUSE_AFTER_ERROR = Duration.ofSeconds(2);
  private static final int MAX_DOUBLINGS = 6;

  /** How long a closing client waits for handlers, and again after interrupting them. */
  private static final Duration GRACE_OF_CLIENT = Duration.ofSeconds(5);

  private final QueueContext queue;
  private final Dispenser<T> dispenser;
  private final QueueHandler<T> handler;
  private final int slots;
  private final Work handlers;
  private final CountDownLatch finished = new CountDownLatch(1);
  private final CompletableFuture<Void> over = new CompletableFuture<>();
  private final Set<Registration> waiting = new LinkedHashSet<>();
  private final Set<ItemClaim<T>> working = new LinkedHashSet<>();
  private final Map<ItemClaim<T>, CompletableFuture<Void>> settling = new LinkedHashMap<>();
  private boolean stopped;

  /** No slot takes until every claim has ended. */
  private boolean draining;

  /** Also guards {@link #interrupted}, so that no thread is interrupted after its handler. */
  private final Set<Thread> handling = new LinkedHashSet<>();

  private boolean interrupted;

  private Workers(QueueContext queue, Dispenser<T> dispenser, int slots, QueueHandler<T> handler) {
    this.queue = queue;
    this.dispenser = dispenser;
    this.handler = handler;
    this.slots = slots;
    handlers =
        queue.recipes.newWork("A handler of " + queue.tree.path(), ChronoUnit.FOREVER::getDuration);
  }

  static <T> Workers<T> start(
      QueueContext queue, Dispenser<T> dispenser, int slots, QueueHandler<T> handler) {
    queue.recipes.checkOpen();
    Workers<T> workers = new Workers<>(queue, dispenser, slots, handler);
    queue.recipes.loop().execute(workers::begin);
    return workers;
  }

  @Override
  public void close() {
    try {
      if (stopFromOutside()) {
        finished.await();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public boolean close(Duration grace) throws InterruptedException {
    if (!stopFromOutside()) {
      return false;
    }
    if (finished.await(TimeUnit.NANOSECONDS.convert(grace), TimeUnit.NANOSECONDS)) {
      return true;
    }
    queue.recipes.loop().execute(this::abandon);
    interruptHandlers();
    finished.countDown();
    return false;
  }

  /** Returns whether the caller may wait for the handlers, not being one of them. */
  private boolean stopFromOutside() {
    queue.recipes.loop().execute(this::stop);
    if (handlers.includesCaller()) {
      return false;
    }
    queue.recipes.checkMayBlock("close a listener of " + queue.tree.path());
    return true;
  }

  private void begin() {
    Registration untilClientCloses = queue.recipes.beforeClose(this::endWithClient);
    over.thenRun(untilClientCloses::cancel);
    over.thenRun(finished::countDown);
    fillSlots();
  }

  private void fillSlots() {
    for (int i = 0; i < slots; i++) {
      takeNext(Duration.ZERO, Futures.done());
    }
  }

  private void stop() {
    if (!stopped) {
      stopped = true;
      stopTaking();
      // A claim that the client's close cut short would cost its item an attempt.
      handlers
          .whenEnded()
          .thenCompose(unused -> afterSettling())
          .thenCompose(unused -> dispenser.afterAttempt())
          .whenComplete((unused, error) -> over.complete(null));
    }
  }

  /** A slot that comes free may have a next claim to give back, so it looks again after that. */
  private CompletableFuture<Void> afterSettling() {
    return settling.isEmpty()
        ? Futures.done()
        : Futures.all(List.copyOf(settling.values()))
            .thenComposeAsync(unused -> afterSettling(), queue.recipes.loop());
  }

  /** An item must not go to another consumer while its handler still runs here. */
  private CompletableFuture<Void> endWithClient() {
    stop();
    return queue
        .recipes
        .run(
            scope ->
                CompletableFuture.anyOf(
                    over,
                    scope
                        .pause(GRACE_OF_CLIENT)
                        .thenRun(this::interruptHandlers)
                        .thenCompose(unused -> scope.pause(GRACE_OF_CLIENT))))
        .handle((ended, closed) -> null);
  }

  private void abandon() {
    List.copyOf(working).forEach(claim -> claim.settlement.giveBack());
    over.complete(null);
  }

  private void interruptHandlers() {
    synchronized (handling) {
      interrupted = true;
      handling.forEach(Thread::interrupt);
    }
  }

  private void stopTaking() {
    List.copyOf(waiting).forEach(Registration::cancel);
  }

  /**
   * @param slotFree the handler does not start before this completes
   */
  private void takeNext(Duration pause, CompletableFuture<?> slotFree) {
    if (stopped || draining) {
      return;
    }
    CompletableFuture<List<ItemClaim<T>>> take =
        queue.recipes.run(
            scope ->
                (pause.isZero() ? Futures.done() : scope.pause(pause))
                    .thenCompose(unused -> dispenser.take(scope, 1)));
    Registration wait = () -> take.cancel(false);
    waiting.add(wait);
    Futures.on(
        take.whenComplete((claims, error) -> waiting.remove(wait)),
        claims -> onClaim(claims.get(0), slotFree),
        error -> {
          if (!stopped && !draining) {
            LOG.warn("Cannot take from {}; trying again", queue.tree.path(), error);
            takeNext(PAUSE_AFTER_ERROR, slotFree);
          }
        });
  }

  /** An item that may stop the process has it to itself, and so takes no other item with it. */
  private void onClaim(ItemClaim<T> claim, CompletableFuture<?> slotFree) {
    boolean unwelcome = draining || (claim.isSuspect() && !working.isEmpty());
    working.add(claim);
    if (claim.isSuspect()) {
      draining = true;
      stopTaking();
    }
    slotFree.thenRun(
        () -> {
          if (stopped || unwelcome) {
            onSettling(claim, claim.settlement.refund());
          } else {
            // An executor for each, since a handler that never returns holds up no other.
            handlers.run(task -> queue.recipes.workers().execute(task), () -> handle(claim));
          }
        });
  }

  private void handle(ItemClaim<T> claim) {
    Optional<String> failure = run(claim);
    queue.recipes.loop().execute(() -> settle(claim, failure));
  }

  /** Returns why the handler failed, if it did. */
  private Optional<String> run(ItemClaim<T> claim) {
    synchronized (handling) {
      handling.add(Thread.currentThread());
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
    try {
      handler.handle(claim);
      return Optional.empty();
    } catch (Throwable e) {
      LOG.warn("Attempt {} at an item of {} failed", claim.attempt(), queue.tree.path(), e);
      return Optional.of(e.toString());
    } finally {
      synchronized (handling) {
        handling.remove(Thread.currentThread());
      }
    }
  }

  private void settle(ItemClaim<T> claim, Optional<String> failure) {
    boolean undecided = claim.settlement.isUndecided();
    boolean wasDraining = draining;
    CompletableFuture<Void> slotFree =
        onSettling(claim, undecided ? decide(claim, failure) : claim.settlement.giveBack());
    // An acknowledged item is not coming back, so the next claim can share its transaction.
    boolean overlap = undecided && failure.isEmpty() && !queue.isStrict();
    if (!wasDraining) {
      (overlap ? Futures.done() : slotFree).thenRun(() -> takeNext(Duration.ZERO, slotFree));
    }
  }

  /** Completes when the slot is free. Out of touch, the write carries on by itself. */
  private CompletableFuture<Void> onSettling(ItemClaim<T> claim, CompletableFuture<Void> settled) {
    CompletableFuture<Void> slotFree = new CompletableFuture<>();
    settling.put(claim, slotFree);
    claim
        .settlement
        .whileConnected(settled)
        .whenComplete(
            (unused, error) -> {
              if (error != null) {
                LOG.warn("Could not settle an item of {}: {}", queue.tree.path(), error.toString());
              }
              working.remove(claim);
              settling.remove(claim);
              slotFree.complete(null);
              if (draining && working.isEmpty()) {
                draining = false;
                fillSlots();
              }
            });
    return slotFree;
  }

  private CompletableFuture<Void> decide(ItemClaim<T> claim, Optional<String> failure) {
    if (failure.isEmpty()) {
      List<Settlement> one = List.of(claim.settlement);
      return claim.settlement.inBackground(
          scope ->
              queue.isStrict()
                  ? Settlement.acknowledge(scope, one, new Transaction())
                  : Settlement.acknowledge(scope, one, dispenser::commitWithNextClaim));
    }
    int doublings = Math.min(claim.attempt() - 1, MAX_DOUBLINGS);
    Duration delay = queue.options.retryDelay().multipliedBy(1L << doublings);
    return claim.settlement.inBackground(
        scope -> claim.settlement.fail(scope, delay, failure.get()),
        delay,
        claim.settlement::giveBack);
  }
}
