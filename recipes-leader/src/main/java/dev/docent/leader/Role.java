package dev.docent.leader;

import dev.docent.core.recipe.Futures;
import java.util.concurrent.CompletableFuture;

/** What a kind of candidate does with its terms. On the loop. */
interface Role {
  /** Starts the application's code, as the term's work. */
  void serve(Term term);

  /** Tells that code that the current term is to end, and completes when its lease may. */
  default CompletableFuture<?> windUp() {
    return Futures.done();
  }

  void onFailure(RuntimeException error);
}
