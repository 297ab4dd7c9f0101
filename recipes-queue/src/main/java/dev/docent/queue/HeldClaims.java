package dev.docent.queue;

import dev.docent.core.recipe.Recipes;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The claims that one queue object holds. */
final class HeldClaims {
  /** Most claims are over before they need a watch on their node. */
  private static final Duration SWEEP = Duration.ofMillis(500);

  private final Recipes recipes;
  private final Set<Settlement> all = new HashSet<>();
  private Set<Settlement> young = new LinkedHashSet<>();
  private Set<Settlement> older = new LinkedHashSet<>();
  private boolean sweeping;
  private int returned;

  HeldClaims(Recipes recipes) {
    this.recipes = recipes;
  }

  /** Whether these are all the claims, given how many the present connection has just shown. */
  boolean areAll(int count) {
    return all.size() == count && all.stream().allMatch(Settlement::isConfirmed);
  }

  /** A number that changes whenever a claim ends unacknowledged. */
  int returned() {
    return returned;
  }

  void add(Settlement claim) {
    claim.onEnd(() -> remove(claim));
    all.add(claim);
    young.add(claim);
    if (!sweeping) {
      sweepLater();
    }
  }

  private void remove(Settlement claim) {
    returned += claim.wasAcknowledged() ? 0 : 1;
    all.remove(claim);
    young.remove(claim);
    older.remove(claim);
  }

  private void sweepLater() {
    sweeping = true;
    recipes.schedule(
        SWEEP,
        () -> {
          sweeping = false;
          List.copyOf(older).forEach(Settlement::watch);
          older = young;
          young = new LinkedHashSet<>();
          if (!older.isEmpty()) {
            sweepLater();
          }
        });
  }
}
