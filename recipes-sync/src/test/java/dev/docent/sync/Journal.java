package dev.docent.sync;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;

/** A participant's durable store: what it was asked to do, in order. */
class Journal implements TransactionHandler {
  final List<String> entries = new CopyOnWriteArrayList<>();

  /** What {@code prepare} waits for and answers. */
  final CompletableFuture<Boolean> vote = new CompletableFuture<>();

  /** Whether the next {@code abort} throws. */
  final AtomicBoolean abortFails = new AtomicBoolean();

  static Journal voting(boolean yes) {
    Journal journal = new Journal();
    journal.vote.complete(yes);
    return journal;
  }

  @Override
  public boolean prepare(Proposal proposal) {
    entries.add("prepare " + proposal.text());
    return vote.join();
  }

  @Override
  public void commit(Proposal proposal) {
    entries.add("commit " + proposal.text());
  }

  @Override
  public void abort(Proposal proposal) {
    entries.add("abort " + proposal.text());
    if (abortFails.getAndSet(false)) {
      throw new IllegalStateException("The store is down");
    }
  }

  void awaitEntries(String... expected) {
    SyncFixture.eventually().untilAsserted(() -> assertThat(entries).containsExactly(expected));
  }
}
