package dev.docent.queue;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.docent.core.ConflictException;
import dev.docent.core.ConflictException.Reason;
import dev.docent.core.Node;
import dev.docent.core.OutcomeUnknownException;
import dev.docent.core.RefusedException;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Connection;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Grant;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.Scope;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Predicate;

/**
 * The ephemeral node of one claim. A restore can give its name to another consumer, and its item's
 * to another item, so nothing is written on a connection that has not seen the node to be ours.
 */
final class OwnClaim implements Grant.Terms {
  /** One try at a write, which must leave on that connection or not at all. */
  interface Write {
    CompletableFuture<?> on(Scope scope, Connection connection);
  }

  final String path;
  private final Predicate<Node> isThisOne;
  private Connection seenOn;
  private BiFunction<Scope, Grant.Ending, CompletableFuture<?>> letGo =
      (scope, how) -> Futures.done();

  static OwnClaim of(Claiming.Result claimed, Claiming.Won won) {
    long token = claimed.token();
    return new OwnClaim(
        won.slot().claim(), node -> node.stat().getCzxid() == token, claimed.madeOn());
  }

  /**
   * @param isThisOne tells the node from others of that name that this session may make
   */
  OwnClaim(String path, Predicate<Node> isThisOne, Connection madeOn) {
    this.path = path;
    this.isThisOne = isThisOne;
    this.seenOn = madeOn;
  }

  /**
   * Makes a write that starts with two steps for each claim, the first of which deletes its node.
   * It fails at that step if the node is another's.
   *
   * @param scope in the claims' session
   */
  static CompletableFuture<Void> write(Scope scope, List<OwnClaim> claims, Write write) {
    return scope
        .connection()
        .thenCompose(
            on ->
                Futures.recover(
                    confirmAll(scope, on, claims)
                        .thenCompose(ours -> Futures.discard(write.on(scope, on))),
                    ConflictException.class,
                    conflict ->
                        on.isCurrent() ? failedFuture(conflict) : write(scope, claims, write)));
  }

  void letGoBy(BiFunction<Scope, Grant.Ending, CompletableFuture<?>> way) {
    letGo = way;
  }

  @Override
  public Transaction guard() {
    return new Transaction().check(path);
  }

  @Override
  public boolean isConfirmed() {
    return seenOn.isCurrent();
  }

  @Override
  public CompletableFuture<Boolean> confirm(Scope scope) {
    return Futures.onConflict(
        scope
            .connection()
            .thenCompose(on -> confirmAll(scope, on, List.of(this)))
            .thenApply(ours -> true),
        Reason.NO_NODE,
        () -> CompletableFuture.completedFuture(false));
  }

  @Override
  public CompletableFuture<?> giveBack(Scope scope, Grant.Ending how) {
    return letGo.apply(scope, how);
  }

  /** Completes when the node has been deleted or replaced. */
  CompletableFuture<Void> whenGone(Scope scope) {
    return scope
        .watch(Query.data(path).ifPresent())
        .thenCompose(
            seen ->
                isOwn(seen.node(path))
                    ? seen.next().thenCompose(change -> whenGone(scope))
                    : Futures.done());
  }

  /**
   * Deletes the node if it is ours. If that is refused, it fails but keeps trying.
   *
   * @param grant of the same session
   */
  CompletableFuture<Void> remove(Recipes recipes, Grant grant) {
    return Futures.recover(
        recipes.runWith(grant, scope -> removeWith(scope, new Transaction())),
        RefusedException.class,
        refused -> {
          recipes.schedule(Leftovers.PAUSE_AFTER_REFUSAL, () -> remove(recipes, grant));
          return failedFuture(refused);
        });
  }

  /** Deletes the node if it is ours, and takes those steps in the same transaction. */
  CompletableFuture<Void> removeWith(Scope scope, Transaction alongside) {
    Transaction steps = new Transaction().delete(path).addAll(alongside);
    Write delete = (sending, on) -> on.isCurrent() ? sending.send(steps) : failedFuture(gone(0));
    return Futures.onConflict(
        Futures.retry(
            () -> write(scope, List.of(this), delete), OutcomeUnknownException.class::isInstance),
        Reason.NO_NODE,
        Futures::done);
  }

  private static CompletableFuture<Void> confirmAll(
      Scope scope, Connection on, List<OwnClaim> claims) {
    if (claims.stream().allMatch(OwnClaim::isConfirmed)) {
      return Futures.done();
    }
    return scope
        .getEach(claims.stream().map(claim -> claim.path).toList())
        .thenAccept(
            nodes -> {
              for (int i = 0; i < claims.size(); i++) {
                OwnClaim claim = claims.get(i);
                if (!claim.isOwn(nodes.get(i))) {
                  throw claim.gone(2 * i);
                }
                claim.seenOn = on;
              }
            });
  }

  private ConflictException gone(int step) {
    return new ConflictException(Reason.NO_NODE, path, step);
  }

  private boolean isOwn(Optional<Node> found) {
    return found
        .filter(node -> node.stat().getEphemeralOwner() == seenOn.sessionId())
        .filter(isThisOne)
        .isPresent();
  }
}
