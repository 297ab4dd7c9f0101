package dev.docent.sync;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.ConflictException.Reason;
import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.OutcomeUnknownException;
import dev.docent.core.Transaction;
import dev.docent.core.UnavailableException;
import dev.docent.core.recipe.Body;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Listing;
import dev.docent.core.recipe.Operation;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One member's way out of a round. It deletes its node and waits for those of the others. One
 * leaver, the <i>lookout</i>, watches them all, and the rest watch the lookout.
 */
final class Departure {
  private static final NodeOptions LOOKOUT = NodeOptions.ephemeral().withContainerParents();

  private final Recipes recipes;
  private final BarrierLayout layout;
  private final String member;
  private final long round;
  private final String lookout;
  private @Nullable CompletableFuture<Void> departed;

  /** The nodes of the others that may still be inside, once they have been listed. */
  private @Nullable List<String> others;

  Departure(Recipes recipes, BarrierLayout layout, String member, long round) {
    this.recipes = recipes;
    this.layout = layout;
    this.member = member;
    this.round = round;
    lookout = layout.lookout(round);
  }

  String path() {
    return layout.path();
  }

  Operation<Boolean> leaving() {
    return recipes.operation("leave the barrier " + path(), this::leave).withoutDeadline();
  }

  /** With a closed client, the member has gone anyway. */
  Operation<Void> closing() {
    Body<Void> close =
        s ->
            s.whileConnected(
                Futures.recover(depart(), IllegalStateException.class, closed -> Futures.done()));
    return recipes.operation("leave", close).withoutDeadline().evenIfClosed();
  }

  CompletableFuture<Void> depart() {
    if (departed == null || departed.isCompletedExceptionally()) {
      departed = recipes.run(s -> s.remove(layout.member(member)));
    }
    return departed;
  }

  private CompletableFuture<Boolean> leave(Scope s) {
    // The first look is sent right behind the departure.
    CompletableFuture<Void> gone = depart();
    CompletableFuture<Boolean> othersGone = candidates(s).thenCompose(paths -> look(s, paths));
    return gone.thenCompose(
        v -> Futures.recover(othersGone, UnavailableException.class, sessionEnded -> s.restart()));
  }

  /** Nobody joins a round once it has started, so one listing is enough. */
  private CompletableFuture<List<String>> candidates(Scope s) {
    if (others != null) {
      return completedFuture(others);
    }
    return s.children(layout.members())
        .thenApply(
            listing ->
                Listing.namesOf(listing).stream()
                    .filter(name -> !name.equals(member))
                    .map(layout::member)
                    .toList());
  }

  private CompletableFuture<Boolean> look(Scope s, List<String> candidates) {
    List<String> paths = new ArrayList<>(candidates);
    if (paths.size() > 1) {
      paths.add(lookout);
    }
    return s.getEach(paths)
        .thenApply(nodes -> nodes.stream().flatMap(Optional::stream).toList())
        .thenCompose(
            found -> {
              List<String> inside = found.stream().filter(this::isInside).map(Node::path).toList();
              others = inside;
              if (!inside.isEmpty() && !s.mayWait()) {
                return s.giveUp();
              } else if (inside.size() <= 1) {
                // The going of the last lets everyone through, so all may watch it.
                return watchAll(s, inside);
              }
              return found.stream().anyMatch(node -> node.path().equals(lookout))
                  ? followLookout(s)
                  : keepOrFollowLookout(s, inside);
            });
  }

  private CompletableFuture<Boolean> keepOrFollowLookout(Scope s, List<String> inside) {
    CompletableFuture<Void> chosen =
        Futures.recover(
            Futures.discard(s.commitOwn(new Transaction().create(lookout, new byte[0], LOOKOUT))),
            // A second lookout is harmless, but one that does not know it would be awaited.
            OutcomeUnknownException.class,
            unknown -> Futures.done());
    return Futures.onConflict(
        chosen.thenCompose(
            v -> {
              s.onEnd(() -> s.remove(lookout));
              return watchAll(s, inside);
            }),
        Reason.NODE_EXISTS,
        () -> followLookout(s));
  }

  private CompletableFuture<Boolean> followLookout(Scope s) {
    return s.untilGone(lookout).thenCompose(gone -> s.restart());
  }

  /** A restore can put a member back in the line, where it waits for a later round. */
  private CompletableFuture<Boolean> watchAll(Scope s, List<String> inside) {
    return Futures.all(inside.stream().map(path -> s.untilGone(path, this::isInside)).toList())
        .thenApply(gone -> true);
  }

  private boolean isInside(Node member) {
    return member.stat().getMzxid() == round;
  }
}
