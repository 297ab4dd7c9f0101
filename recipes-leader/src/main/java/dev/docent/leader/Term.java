package dev.docent.leader;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.ConflictException.Reason;
import dev.docent.core.Contender;
import dev.docent.core.NodeOptions;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Committed;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Grant;
import dev.docent.core.recipe.Line;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.Work;
import dev.docent.core.recipe.ZPaths;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One spell of leadership, and the writes that only a leader may make. Its lease ends first, and
 * its node stays until its work has ended, so the next term cannot begin before. On the loop.
 */
final class Term {
  final Grant grant;
  final Work work;
  private final Recipes recipes;
  private final String addressPath;
  private @Nullable CompletableFuture<?> publishing;

  // How it went, once it has ended.
  Duration length = Duration.ZERO;
  boolean failed;
  boolean endedByItsWork;

  /** Whether it ended before its task could begin. */
  volatile boolean wasMissed;

  Term(Recipes recipes, Grant grant, Work work) {
    this.recipes = recipes;
    this.grant = grant;
    this.work = work;
    addressPath = addressPathOf(grant.path());
    long began = recipes.now();
    grant.giveBackAfter(work);
    grant.onEnd(
        how -> {
          length = Duration.ofNanos(recipes.now() - began);
          endedByItsWork |= work.includesCaller();
          if (publishing != null) {
            publishing.thenRunAsync(
                () -> recipes.runWith(grant, scope -> scope.remove(addressPath)), recipes.loop());
          }
        });
  }

  /**
   * Beside the election's path, since Curator takes every child of it for a candidate, and stops
   * watching a candidate whose data changes.
   */
  static String addressPathOf(String candidate) {
    return ZPaths.child(ZPaths.parent(candidate) + "-address-v1", ZPaths.name(candidate));
  }

  /** Ends the term because its work is done, has thrown or asks for that. Safe on any thread. */
  void finish(boolean threw) {
    recipes
        .loop()
        .execute(
            () -> {
              failed |= threw;
              endedByItsWork |= grant.isValid();
              grant.release();
            });
  }

  CompletableFuture<Void> publish(Scope scope, String address) {
    byte[] data = address.getBytes(UTF_8);
    Transaction create =
        new Transaction().create(addressPath, data, NodeOptions.ephemeral().withContainerParents());
    Transaction replace = new Transaction().set(addressPath, data);
    // One at a time: a write may take several requests, and the last address given must win.
    CompletableFuture<?> turn = publishing == null ? Futures.done() : publishing;
    CompletableFuture<Committed> written =
        turn.thenCompose(
            unused ->
                Futures.onConflict(
                    scope.commitOwn(create, grant),
                    Reason.NODE_EXISTS,
                    () -> scope.commitOwn(replace, grant)));
    publishing = written.handle((committed, error) -> true);
    return Futures.discard(written);
  }

  /**
   * Makes the successor next in line by deleting the nodes of those in between, who then stand
   * again at the back. Completes with false if nobody else stands under that id.
   */
  CompletableFuture<Boolean> clearWayFor(Scope scope, Line line, String successor) {
    CompletableFuture<List<Contender>> read = Futures.pending();
    Futures.relay(line.contenders(scope), read);
    grant.onEnd(how -> read.completeExceptionally(grant.lostError()));
    return Futures.onConflict(
        read.thenCompose(all -> skipTo(scope, successor, all)), Reason.NO_NODE, scope::restart);
  }

  private CompletableFuture<Boolean> skipTo(Scope scope, String successor, List<Contender> all) {
    Transaction skip = new Transaction();
    for (Contender other : all) {
      if (other.token() == grant.token()) {
        continue;
      }
      if (other.description().equals(successor)) {
        return scope.commitOwn(skip, grant).thenApply(committed -> true);
      }
      skip.delete(other.node().path());
    }
    return completedFuture(false);
  }
}
