package dev.docent.queue;

import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Scope;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The takes that wait on one queue object, oldest first, and how claims are shared among them. */
final class Takes<T> {
  private record Take<T>(
      Scope scope, int max, long since, CompletableFuture<List<ItemClaim<T>>> result) {}

  private final QueueContext queue;
  private final Set<Take<T>> waiting = new LinkedHashSet<>();

  /** Those for which no look has been in vain yet. They may be unwilling to wait. */
  private final Set<Scope> newcomers = new LinkedHashSet<>();

  Takes(QueueContext queue) {
    this.queue = queue;
  }

  /**
   * @param onLastLeaving runs if the call ends unserved, and no other take is waiting
   */
  CompletableFuture<List<ItemClaim<T>>> add(Scope scope, int max, Runnable onLastLeaving) {
    Take<T> take =
        new Take<>(
            scope, queue.isMadeAlone(1) ? 1 : max, queue.recipes.now(), new CompletableFuture<>());
    waiting.add(take);
    newcomers.add(scope);
    scope.onEnd(
        () -> {
          newcomers.remove(scope);
          if (waiting.remove(take) && waiting.isEmpty()) {
            onLastLeaving.run();
          }
        });
    return take.result;
  }

  boolean isEmpty() {
    return waiting.isEmpty();
  }

  Duration longestWait() {
    return isEmpty()
        ? Duration.ZERO
        : Duration.ofNanos(queue.recipes.now() - waiting.iterator().next().since);
  }

  /** How many items they want, from 1 to the limit. */
  int demand(int limit) {
    return Math.max(1, Math.min(limit, waiting.stream().limit(limit).mapToInt(Take::max).sum()));
  }

  List<Scope> newcomers() {
    return List.copyOf(newcomers);
  }

  /** There is nothing for those newcomers now, so each either waits or gives up. */
  void disappoint(List<Scope> calls) {
    for (Scope scope : calls) {
      if (newcomers.remove(scope) && !scope.mayWait()) {
        scope.giveUp();
      }
    }
  }

  boolean anyHasChosenToWait() {
    return waiting.stream().anyMatch(take -> !newcomers.contains(take.scope));
  }

  void failAll(Throwable error) {
    List.copyOf(waiting).forEach(take -> take.result.completeExceptionally(error));
  }

  /**
   * Hands claims out in order. Those left over go back first, since an item that stops this process
   * would otherwise cost them an attempt.
   */
  CompletableFuture<Void> serve(
      List<ItemClaim<T>> claims, Function<ItemClaim<T>, CompletableFuture<Void>> giveBack) {
    Deque<ItemClaim<T>> left = new ArrayDeque<>(claims);
    left.removeIf(claim -> !claim.isValid());
    Map<Take<T>, List<ItemClaim<T>>> shares = new LinkedHashMap<>();
    waiting.stream()
        .takeWhile(take -> !left.isEmpty())
        .forEachOrdered(take -> shares.put(take, share(left, take.max)));
    if (!left.isEmpty()) {
      List<ItemClaim<T>> kept = shares.values().stream().flatMap(List::stream).toList();
      return Futures.all(left.stream().map(giveBack).toList())
          .thenCompose(unused -> serve(kept, giveBack));
    }
    shares.forEach(
        (take, share) -> {
          share.forEach(claim -> claim.settlement.handOut());
          waiting.remove(take);
          take.result.complete(share);
        });
    return Futures.done();
  }

  private List<ItemClaim<T>> share(Deque<ItemClaim<T>> claims, int max) {
    List<ItemClaim<T>> share = new ArrayList<>(List.of(claims.remove()));
    int most = queue.isMadeAlone(share.get(0).attempt()) ? 1 : max;
    while (share.size() < most
        && !claims.isEmpty()
        && !queue.isMadeAlone(claims.peek().attempt())) {
      share.add(claims.remove());
    }
    return share;
  }
}
