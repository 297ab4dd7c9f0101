package dev.docent.queue;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.docent.core.Codec;
import dev.docent.core.RefusedException;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Body;
import dev.docent.core.recipe.Connection;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Scope;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Turns what a {@link Claiming} won into claims, decodes them and hands them to the takes. Items
 * that are spent, deleted or undecodable are dealt with here, and no take sees them.
 */
final class Delivery<T> {
  private static final Duration WAIT_FOR_ROOM = Duration.ofSeconds(1);

  private final QueueContext queue;
  private final Codec<T> codec;
  private final Takes<T> takes;
  private final HeldClaims held;
  private final ReadAhead<T> readAhead;
  private final Undecodables undecodables;

  Delivery(
      QueueContext queue, Codec<T> codec, Takes<T> takes, HeldClaims held, ReadAhead<T> readAhead) {
    this.queue = queue;
    this.codec = codec;
    this.takes = takes;
    this.held = held;
    this.readAhead = readAhead;
    undecodables = new Undecodables(queue);
  }

  CompletableFuture<Void> deliver(Scope scope, Claiming.Result result) {
    Duration waited = takes.longestWait();
    List<ItemClaim<T>> claims = new ArrayList<>(result.items().size());
    for (Claiming.Won won : result.items()) {
      if (won.envelope() == null) {
        writeOff(OwnClaim.of(result, won), result.madeOn());
      } else {
        Settlement settlement = new Settlement(scope, queue, result, won, waited);
        held.add(settlement);
        claims.add(new ItemClaim<>(queue, settlement));
      }
    }
    return decode(claims)
        .thenCompose(faults -> handOut(claims, faults))
        .exceptionallyCompose(
            error -> refundRest(claims).thenCompose(unused -> failedFuture(error)));
  }

  /** A round that fails costs the items that nobody saw no attempt. */
  private CompletableFuture<?> refundRest(List<ItemClaim<T>> claims) {
    return Futures.all(
        claims.stream()
            .filter(claim -> claim.settlement.isUndecided() && !claim.settlement.wasHandedOut())
            .map(claim -> claim.settlement.refund().exceptionally(error -> null))
            .toList());
  }

  /** Completes with the codec's error for each claim, if it had one. */
  private CompletableFuture<List<Optional<String>>> decode(List<ItemClaim<T>> claims) {
    return claims.stream()
            .allMatch(claim -> claim.adopt(readAhead.valueOf(claim.settlement.slot.item())))
        ? completedFuture(Collections.nCopies(claims.size(), Optional.empty()))
        : queue.recipes.offLoop(() -> claims.stream().map(claim -> claim.decode(codec)).toList());
  }

  /** Someone deleted the item's node, so it no longer counts. */
  private void writeOff(OwnClaim node, Connection madeOn) {
    Transaction count = Tally.REMOVED.raise(queue.tree, new Transaction(), 1);
    Leftovers.clear(queue.recipes, madeOn, scope -> node.removeWith(scope, count));
  }

  /** The round lasts until what nobody received is back in the tree, so that order is kept. */
  private CompletableFuture<Void> handOut(
      List<ItemClaim<T>> claims, List<Optional<String>> faults) {
    List<ItemClaim<T>> good = new ArrayList<>();
    Map<Settlement, Body<Void>> bad = new LinkedHashMap<>();
    for (int i = 0; i < claims.size(); i++) {
      Settlement claim = claims.get(i).settlement;
      Optional<String> fault = faults.get(i);
      if (claim.isSpent()) {
        bad.put(claim, scope -> claim.bury(scope, claim.lastCause()));
      } else if (fault.isPresent()) {
        bad.put(claim, scope -> passOn(scope, claim, fault.get()));
      } else {
        good.add(claims.get(i));
      }
    }
    return Futures.forEach(
            bad.keySet(),
            claim ->
                unlessLost(
                    claim.inBackground(
                        requireNonNull(bad.get(claim)), WAIT_FOR_ROOM, claim::refund)))
        .thenCompose(unused -> takes.serve(good, claim -> unlessLost(claim.settlement.refund())));
  }

  private CompletableFuture<Void> passOn(Scope scope, Settlement claim, String error) {
    Undecodables.Verdict verdict = undecodables.judge(claim.envelope, error);
    Envelope unused = claim.envelope.after(claim.envelope.attempts() - 1, verdict.cause());
    return verdict
        .delay()
        .map(delay -> claim.putOff(scope, unused, delay))
        .orElseGet(() -> claim.bury(scope, verdict.cause()));
  }

  /** A claim that was lost on the way, or whose session was, leaves its item to the next survey. */
  private static CompletableFuture<Void> unlessLost(CompletableFuture<Void> settlement) {
    return settlement.exceptionallyCompose(
        error ->
            Futures.cause(error) instanceof RefusedException
                ? failedFuture(error)
                : Futures.done());
  }
}
