package dev.docent.sync;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.ConflictException;
import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.OutcomeUnknownException;
import dev.docent.core.RefusedException;
import dev.docent.core.Transaction;
import dev.docent.core.internal.Call;
import dev.docent.core.internal.Futures;
import dev.docent.core.internal.Listing;
import dev.docent.core.internal.Loop;
import dev.docent.core.internal.Session;
import dev.docent.core.internal.ZPaths;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What an {@link Updater} does about rivals. One that loses a race queues with a <i>ticket</i>, an
 * ephemeral child of the node, and so does any that finds a ticket there. The first in line has the
 * turn, so the ensemble's time goes to writes that win and a distant client is not starved.
 *
 * <p>The line is a courtesy, not a lock: versions keep the value right, so anyone may remove a
 * ticket that has stalled. A ticket also <i>pins</i> the node. Its name is never reused, so a write
 * that requires it cannot land on a node that was deleted and created again. A node may also have a
 * lasting pin of its own, which does that for writes without a ticket.
 */
final class Turn {
  private static final String PREFIX = "docent-turn-";
  private static final Pattern TICKET = Pattern.compile(PREFIX + "[0-9a-f-]{36}_-?\\d+");
  private static final Comparator<String> BY_ARRIVAL =
      Comparator.comparing((String name) -> name.substring(name.indexOf('_')))
          .thenComparing(Comparator.naturalOrder());

  /** Long enough to spread the cost of a hand-off over many writes. */
  private static final Duration SLICE = Duration.ofMillis(20);

  /** A holder that has died must not stop the others until its session expires. */
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private static final int LONGEST_PAUSE_MILLIS = 128;

  private final Session session;
  private final String path;
  private Duration patience = PATIENCE;
  private int losses;
  private boolean queuing;
  private boolean othersWaited;

  /** The ACLs keep this client out of the line, so it races, and pauses when it loses. */
  private boolean barred;

  /** This client's ticket, once that is first in line. */
  private @Nullable String held;

  private long heldSince;

  Turn(Session session, String path) {
    this.session = session;
    this.path = path;
  }

  /** Queues before the node is read, if there are known to be rivals. */
  CompletableFuture<Void> awaitIfContended(Call call) {
    return held == null && !barred && (losses > 0 || othersWaited)
        ? Futures.discard(unlessBarred(queue(call).thenApply(v -> false)))
        : Futures.done();
  }

  /** Completes with true if the node may be written as it was read, or with false after a wait. */
  CompletableFuture<Boolean> awaitIfNeeded(Call call, Node node, boolean pinned) {
    if (held != null || barred) {
      return completedFuture(true);
    }
    return unlessBarred(
        mustQueue(node, pinned)
            .thenCompose(must -> must ? queue(call).thenApply(v -> false) : completedFuture(true)));
  }

  boolean hasTimeLeft() {
    return held != null && Loop.now() - heldSince < SLICE.toNanos();
  }

  /**
   * The step that ties a write to the turn, and passes that on unless it is kept. Without the turn,
   * it ties the write to the node's own pin, if there is one.
   */
  Transaction guard(boolean keep, Optional<String> pin) {
    Transaction guard = new Transaction();
    if (held == null) {
      return pin.map(guard::check).orElse(guard);
    }
    return keep ? guard.check(held) : guard.delete(held);
  }

  void onWon(boolean kept) {
    losses = 0;
    patience = PATIENCE;
    if (!kept) {
      held = null;
    }
  }

  /** Returns whether the conflict was that of {@link #guard}, and if so forgets the ticket. */
  boolean wasTakenAway(ConflictException conflict) {
    if (!conflict.path().equals(held)) {
      return false;
    }
    held = null;
    // Otherwise two clients with slow functions would remove each other's tickets for ever.
    patience = patience.multipliedBy(2);
    return true;
  }

  /** Completes when it is time for the next attempt. */
  CompletableFuture<Void> afterLosing(Call call) {
    losses++;
    if (!barred) {
      return Futures.done();
    }
    int longest = (int) Math.min(Math.pow(2, losses), LONGEST_PAUSE_MILLIS);
    return call.pause(Duration.ofMillis(ThreadLocalRandom.current().nextInt(longest)));
  }

  void release() {
    if (held != null) {
      session.remove(held);
      held = null;
    }
  }

  Optional<String> obstacle() {
    return session.isConnected() && (losses > 0 || queuing)
        ? Optional.of("other clients were ahead of it")
        : Optional.empty();
  }

  private CompletableFuture<Boolean> unlessBarred(CompletableFuture<Boolean> step) {
    return Futures.recover(
        step,
        RefusedException.class,
        refused -> {
          barred = true;
          return completedFuture(false);
        });
  }

  private CompletableFuture<Boolean> mustQueue(Node node, boolean pinned) {
    // A node that is created again starts at version 0, so that version alone proves nothing.
    if (node.version() == 0 && !pinned) {
      return completedFuture(true);
    }
    return node.stat().getNumChildren() <= (pinned ? 1 : 0)
        ? completedFuture(false)
        : line().thenApply(line -> !line.isEmpty());
  }

  /** It also completes, without the turn, if the node or the ticket is deleted. */
  private CompletableFuture<Void> queue(Call call) {
    othersWaited = false;
    String prefix = ZPaths.child(path, PREFIX + UUID.randomUUID() + "_");
    Transaction join =
        new Transaction().create(prefix, new byte[0], NodeOptions.ephemeral().sequential());
    CompletableFuture<Void> waited =
        Futures.recover(
            session
                .writeNamed(call, join)
                .thenCompose(joined -> awaitFront(call, joined.created(0).orElseThrow())),
            ConflictException.class,
            nodeGone -> Futures.done());
    // The doubt is not about the caller's update. A stray ticket is removed as a stalled one is.
    return Futures.recover(waited, OutcomeUnknownException.class, unknown -> Futures.done());
  }

  private CompletableFuture<Void> awaitFront(Call call, String ticket) {
    return Waits.repeat(call, () -> line().thenCompose(line -> advance(call, ticket, line)))
        .whenComplete(
            (unused, error) -> {
              queuing = false;
              if (error != null) {
                session.remove(ticket);
              }
            });
  }

  private CompletableFuture<Boolean> advance(Call call, String ticket, List<String> line) {
    int place = line.indexOf(ticket);
    othersWaited = line.size() > 1;
    if (place == 0) {
      held = ticket;
      heldSince = Loop.now();
    }
    if (place <= 0) {
      return completedFuture(true);
    }
    queuing = true;
    return Waits.scoped(
            call,
            wait ->
                Waits.untilGone(wait, session, line.get(place - 1))
                    .applyToEither(
                        wait.pause(patience).thenCompose(v -> session.remove(line.get(0))),
                        Function.identity()))
        .thenApply(unused -> false);
  }

  private CompletableFuture<List<String>> line() {
    return session
        .children(path)
        .thenApply(
            listing ->
                Listing.namesOf(listing).stream()
                    .filter(TICKET.asMatchPredicate())
                    .sorted(BY_ARRIVAL)
                    .map(name -> ZPaths.child(path, name))
                    .toList());
  }
}
