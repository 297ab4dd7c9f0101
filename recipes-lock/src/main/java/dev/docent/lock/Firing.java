package dev.docent.lock;

import dev.docent.core.Lease;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.ForwardingLease;
import dev.docent.core.recipe.Grant;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * The {@link Lease} on one firing of a {@link FleetJob}. Record it before the work to run at most
 * once, or after the work to run at least once. Then close it.
 */
public final class Firing extends ForwardingLease {
  private final Instant due;
  private final Optional<Instant> previous;
  private final Transaction record;

  Firing(Grant turn, Instant due, Optional<Instant> previous, Transaction record) {
    super(turn);
    this.due = due;
    this.previous = previous;
    this.record = record;
  }

  /** The instant for which it was scheduled. */
  public Instant due() {
    return due;
  }

  /** The last firing that was recorded; empty for a new job. */
  public Optional<Instant> previous() {
    return previous;
  }

  /**
   * Keeps the fleet from claiming this firing, or an earlier one, again. Call it once. It costs and
   * fails as {@link #commit} does.
   */
  public void record() throws InterruptedException {
    commit(record);
  }

  public CompletableFuture<?> recordAsync() {
    return commitAsync(record);
  }
}
