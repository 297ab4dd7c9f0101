package dev.docent.queue;

import com.google.common.collect.Lists;
import dev.docent.core.ConflictException.Reason;
import dev.docent.core.RefusedException;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Body;
import dev.docent.core.recipe.Connection;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.Scope;
import java.time.Duration;
import java.util.List;

/**
 * Clears what nobody waits for: claim nodes that no lease stands for, which would hide their items
 * for a session, and empty lanes and segments.
 */
final class Leftovers {
  static final Duration PAUSE_AFTER_REFUSAL = Duration.ofSeconds(2);

  private static final int REMOVALS_AT_ONCE = 200;

  private Leftovers() {}

  /** Runs the removal in the background, and again while it is refused and the session lasts. */
  static void clear(Recipes recipes, Connection madeOn, Body<Void> removal) {
    Body<Void> inSameSession =
        scope ->
            scope
                .connection()
                .thenCompose(
                    on ->
                        on.sessionId() == madeOn.sessionId() ? removal.run(scope) : Futures.done());
    Futures.on(
        recipes.run(inSameSession),
        cleared -> {},
        error -> {
          if (error instanceof RefusedException) {
            clearLater(recipes, madeOn, removal);
          }
        });
  }

  /** Tries the removals together, and then singly: one fails if an item has arrived meanwhile. */
  static void sweep(Scope scope, List<Transaction> removals) {
    for (List<Transaction> some : Lists.partition(removals, REMOVALS_AT_ONCE)) {
      Transaction all = new Transaction();
      some.forEach(all::addAll);
      Futures.on(scope.tidy(all), removed -> {}, error -> sweepPast(scope, some, error));
    }
  }

  /**
   * One that cannot be removed must not keep the others. A missing node nearly always means that a
   * rival has swept the same, so that is seldom worth a request for each.
   */
  private static void sweepPast(Scope scope, List<Transaction> removals, Throwable error) {
    boolean rival = Futures.isConflict(error, Reason.NO_NODE);
    if (removals.size() > 1 && (!rival || scope.recipes().random().nextInt(removals.size()) == 0)) {
      removals.forEach(scope::tidy);
    }
  }

  static void clearLater(Recipes recipes, Connection madeOn, Body<Void> removal) {
    recipes.schedule(PAUSE_AFTER_REFUSAL, () -> clear(recipes, madeOn, removal));
  }
}
