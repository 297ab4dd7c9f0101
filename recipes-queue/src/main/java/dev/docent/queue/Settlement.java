package dev.docent.queue;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.docent.core.ConflictException;
import dev.docent.core.NodeOptions;
import dev.docent.core.OutcomeUnknownException;
import dev.docent.core.Transaction;
import dev.docent.core.UnavailableException;
import dev.docent.core.recipe.Body;
import dev.docent.core.recipe.Connection;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Grant;
import dev.docent.core.recipe.QuotaUsedUp;
import dev.docent.core.recipe.Registration;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.parts.SegmentedLog;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The ways in which one claim can end, and the transaction for each. Tries to end it are made one
 * after another, so that at most one lands.
 */
final class Settlement {
  /** How an acknowledgement's steps are committed. */
  interface Commit {
    CompletableFuture<?> of(Scope scope, Connection on, Transaction steps);
  }

  final Slot slot;
  final Envelope envelope;
  final Grant grant;
  private final QueueContext queue;
  private final OwnClaim node;
  private final Scope madeIn;

  /** The last write that tries to end this claim. The next one, and giving back, wait for it. */
  private CompletableFuture<?> settling = Futures.done();

  private @Nullable Scope settler;
  private Registration lift = Registration.NONE;
  private boolean handedOut;
  private boolean closed;
  private boolean settled;
  private boolean acknowledged;
  private boolean itemWasDeleted;

  Settlement(
      Scope madeIn,
      QueueContext queue,
      Claiming.Result claimed,
      Claiming.Won won,
      Duration waited) {
    this.madeIn = madeIn;
    this.queue = queue;
    slot = won.slot();
    envelope = requireNonNull(won.envelope());
    node = OwnClaim.of(claimed, won);
    grant = madeIn.grantFor(waited, "queue", slot.item(), claimed.token(), node);
    node.letGoBy(
        (scope, how) -> settled ? Futures.done() : settling.thenCompose(over -> letGo(scope, how)));
    grant.onEnd(how -> closed = how == Grant.Ending.RELEASED);
  }

  /** Removes the items of claims of one queue, and commits the steps, in one transaction. */
  static CompletableFuture<Void> acknowledge(
      Scope scope, List<Settlement> claims, Transaction alongside) {
    return acknowledge(
        scope, claims, (sending, on, steps) -> sending.commitOwn(steps, alongside, on));
  }

  static CompletableFuture<Void> acknowledge(Scope scope, List<Settlement> claims, Commit commit) {
    Transaction steps = new Transaction();
    claims.forEach(claim -> steps.addAll(claim.slot.removal()));
    Tally.REMOVED.raise(claims.get(0).queue.tree, steps, claims.size());
    return settle(
        scope,
        claims,
        steps.size(),
        (sending, on) ->
            commit
                .of(sending, on, steps)
                .thenRun(() -> claims.forEach(claim -> claim.acknowledged = true)));
  }

  /**
   * Ends claims by a write that begins by deleting each one's node and then its item, or rewriting
   * that.
   *
   * @param own how many of the write's steps are the queue's rather than the user's
   */
  private static CompletableFuture<Void> settle(
      Scope scope, List<Settlement> claims, int own, OwnClaim.Write write) {
    CompletableFuture<Void> outcome = new CompletableFuture<>();
    CompletableFuture<?> over = outcome.exceptionally(error -> null);
    List<CompletableFuture<?>> earlier = new ArrayList<>();
    List<OwnClaim> nodes = new ArrayList<>();
    for (Settlement claim : claims) {
      if (!claim.grant.isValid()) {
        return failedFuture(claim.grant.lostError());
      }
    }
    scope.joinSessionOf(claims.get(0).grant);
    for (Settlement claim : claims) {
      earlier.add(claim.settling);
      nodes.add(claim.node);
      claim.settling = over;
      claim.settler = scope;
    }
    Futures.on(
        CompletableFuture.allOf(earlier.toArray(CompletableFuture<?>[]::new))
            .thenCompose(unused -> OwnClaim.write(scope, nodes, write)),
        unused -> {
          for (Settlement claim : claims) {
            claim.settled = true;
            claim.giveBack();
          }
          outcome.complete(null);
        },
        error -> outcome.completeExceptionally(explain(error, claims, own)));
    return outcome;
  }

  private CompletableFuture<Void> settle(Scope scope, OwnClaim.Write write) {
    return settle(scope, List.of(this), Integer.MAX_VALUE, write);
  }

  private static Throwable explain(Throwable error, List<Settlement> claims, int own) {
    if (error instanceof UnavailableException && !claims.get(0).grant.isValid()) {
      return claims.get(0).grant.lostError();
    }
    if (!(error instanceof ConflictException conflict)) {
      return error;
    }
    if (conflict.step() >= own) {
      return new ConflictException(conflict.reason(), conflict.path(), conflict.step() - own);
    }
    Settlement culprit = claims.get(Math.min(conflict.step() / 2, claims.size() - 1));
    culprit.itemWasDeleted = conflict.path().equals(culprit.slot.item());
    culprit.grant.lose(conflict.path() + " was deleted");
    return culprit.grant.lostError();
  }

  /** Whether its node has been seen on the present connection. */
  boolean isConfirmed() {
    return node.isConfirmed();
  }

  void handOut() {
    handedOut = true;
  }

  boolean wasHandedOut() {
    return handedOut;
  }

  /** Whether its holder has yet to settle or close it. It may have been lost. */
  boolean isUndecided() {
    return !closed && !settled && settling.isDone();
  }

  /** Completes once it is known what became of a settlement whose caller gave up on it. */
  CompletableFuture<?> afterDoubt() {
    return settler != null && settler.isOver() ? settling : Futures.done();
  }

  boolean wasAcknowledged() {
    return acknowledged;
  }

  /** Whether the item came back from its last attempt. */
  boolean isSpent() {
    return envelope.attempts() > queue.options.maxAttempts();
  }

  boolean isLastAttempt() {
    return envelope.attempts() >= queue.options.maxAttempts();
  }

  String lastCause() {
    return envelope.failure().orElse("its consumer did not acknowledge it");
  }

  /** Loses the claim if someone deletes its node. */
  void watch() {
    if (!settled && grant.isValid()) {
      Body<Void> watch =
          scope ->
              node.whenGone(scope)
                  .thenCompose(gone -> settling)
                  .thenRun(() -> grant.lose("its node was deleted"));
      onEnd(queue.recipes.repeat(watch, refused -> {})::cancel);
    }
  }

  void onEnd(Runnable action) {
    grant.onEnd(how -> action.run());
  }

  /** Closes the claim, on the loop. */
  CompletableFuture<Void> giveBack() {
    return grant.release();
  }

  /** Completes as the work does, or as soon as the claim's session has no connection. */
  CompletableFuture<Void> whileConnected(CompletableFuture<?> work) {
    return madeIn.whileConnected(work);
  }

  /** Gives back an item that nobody received, without using up an attempt. */
  CompletableFuture<Void> refund() {
    return inBackground(scope -> putBack(scope, envelope.refunded()));
  }

  CompletableFuture<Void> bury(Scope scope, String cause) {
    return settle(scope, burial(cause));
  }

  /** Settles the claim with no deadline, and releases it if that fails. */
  CompletableFuture<Void> inBackground(Body<Void> settlement) {
    return inBackground(settlement, Duration.ZERO, this::giveBack);
  }

  /**
   * As {@link #inBackground(Body)}. If a quota leaves no room to move the item, the claim keeps it
   * out of the way of the others for a while, and is then ended in another way.
   */
  CompletableFuture<Void> inBackground(
      Body<Void> settlement, Duration keepFor, Runnable otherwise) {
    return queue
        .recipes
        .run(settlement)
        .exceptionallyCompose(
            error -> {
              if (Futures.cause(error) instanceof QuotaUsedUp) {
                queue.recipes.schedule(keepFor, otherwise);
                return Futures.done();
              }
              giveBack();
              return failedFuture(error);
            });
  }

  CompletableFuture<Void> fail(Scope scope, Duration delay, String cause) {
    return isLastAttempt()
        ? bury(scope, cause)
        : putOff(scope, envelope.after(envelope.attempts(), cause), delay);
  }

  CompletableFuture<Void> putOff(Scope scope, Envelope rewritten, Duration delay) {
    if (delay.isZero()) {
      return putBack(scope, rewritten);
    } else if (queue.isStrict()) {
      return holdBack(scope, rewritten, delay);
    }
    Instant now = queue.now();
    SegmentedLog lane = queue.tree.lane(envelope.priority(), now.plus(delay), now);
    return settle(
        scope, (sending, on) -> lane.append(sending, on, slot.removal(), rewritten.bytes()));
  }

  private CompletableFuture<Void> putBack(Scope scope, Envelope rewritten) {
    return settle(scope, (sending, on) -> sending.commitOwn(slot.rewriting(rewritten), on));
  }

  /** Swaps the claim's node for one that holds up the queue until the delay has passed. */
  private CompletableFuture<Void> holdBack(Scope scope, Envelope rewritten, Duration delay) {
    String hold = slot.next().claim();
    Transaction steps =
        slot.rewriting(rewritten)
            .create(hold, ClaimData.ofHold(queue.now().plus(delay)), NodeOptions.ephemeral());
    return settle(
        scope,
        (sending, on) -> {
          // If the swap did not land, the item's next claim has that name.
          OwnClaim held = new OwnClaim(hold, ClaimData::isHold, on);
          return sending
              .commitOwn(steps, on)
              .whenComplete(
                  (swapped, error) -> {
                    if (error == null) {
                      lift.cancel(); // That of an earlier try, which evidently did not land.
                    }
                    if (error == null || Futures.cause(error) instanceof OutcomeUnknownException) {
                      lift = queue.recipes.schedule(delay, () -> held.remove(queue.recipes, grant));
                    }
                  });
        });
  }

  private OwnClaim.Write burial(String cause) {
    // An item that came back from its last attempt is claimed once more, only to be moved.
    int delivered = isSpent() ? envelope.attempts() - 1 : envelope.attempts();
    Transaction steps = Tally.BURIED.raise(queue.tree, slot.removal(), 1);
    byte[] letter = envelope.after(delivered, cause).bytes();
    return (scope, on) -> queue.tree.dead().append(scope, on, steps, letter);
  }

  private CompletableFuture<Void> letGo(Scope scope, Grant.Ending how) {
    if (settled) {
      return Futures.done();
    } else if (itemWasDeleted) {
      Transaction writeOff =
          Tally.REMOVED.raise(queue.tree, new Transaction().delete(node.path), 1);
      return letGoBy(scope, (sending, on) -> sending.commitOwn(writeOff, on));
    }
    return how == Grant.Ending.LOST || !handedOut || !isLastAttempt()
        ? node.remove(queue.recipes, grant)
        : letGoBy(scope, burial(lastCause()));
  }

  private CompletableFuture<Void> letGoBy(Scope scope, OwnClaim.Write write) {
    return OwnClaim.write(scope, List.of(node), write)
        .exceptionallyCompose(error -> node.remove(queue.recipes, grant));
  }
}
