package dev.docent.queue;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.Scope;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What the producing and the consuming side of one queue object share. */
final class QueueContext {
  final Recipes recipes;
  final QueueTree tree;
  final QueueKind kind;
  final QueueOptions options;
  private @Nullable Header opened;

  QueueContext(Recipes recipes, QueueTree tree, QueueKind kind, QueueOptions options) {
    this.recipes = recipes;
    this.tree = tree;
    this.kind = kind;
    this.options = options;
  }

  boolean isStrict() {
    return kind == QueueKind.STRICT_FIFO;
  }

  Instant now() {
    return Instant.ofEpochMilli(recipes.wallMillis());
  }

  /**
   * Whether that attempt at an item is kept out of batches. The later half are, so that an item
   * that fails every batch cannot use up its neighbours' attempts.
   */
  boolean isMadeAlone(int attempt) {
    return attempt > options.maxAttempts() / 2 && attempt <= options.maxAttempts();
  }

  /** Creates the queue unless it is there. */
  CompletableFuture<Header> open(Scope scope) {
    return opened != null
        ? completedFuture(opened)
        : Header.open(scope, tree, kind).thenApply(header -> opened = header);
  }

  /** The queue may have been deleted, so the next use looks again. */
  void doubt() {
    opened = null;
  }
}
