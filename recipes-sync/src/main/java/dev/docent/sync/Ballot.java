package dev.docent.sync;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.docent.core.Node;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.Scope;
import dev.docent.sync.Decision.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.zookeeper.data.Stat;

/** Waits until a transaction's votes are all yes, or cannot be. */
final class Ballot {
  private final Scope s;
  private final TransactionTree tree;
  private final Proposal proposal;
  private final String id;
  private final SortedSet<String> silent;
  private final CompletableFuture<Decision> outcome = Futures.pending();

  /**
   * @param silent loses each name as it votes yes
   */
  Ballot(Scope s, TransactionTree tree, Proposal proposal, SortedSet<String> silent) {
    this.s = s;
    this.tree = tree;
    this.proposal = proposal;
    this.silent = silent;
    id = proposal.id();
  }

  /**
   * @param nodes of the running participants, by name
   */
  CompletableFuture<Decision> run(Map<String, String> nodes, Duration brief) {
    failWith(countVotes());
    s.pause(brief).thenRun(() -> watchEveryone(nodes));
    return outcome;
  }

  /** Votes come at about the same time, so it watches one, and then reads all that are open. */
  private CompletableFuture<Void> countVotes() {
    if (outcome.isDone()) {
      return Futures.done();
    }
    String path = tree.vote(id, silent.last());
    return s.watch(Query.data(path).ifPresent())
        .thenCompose(
            seen -> {
              Vote vote = seen.node(path).map(Vote::of).orElse(Vote.YES);
              return switch (vote) {
                case INVITED -> Futures.discard(seen.next());
                case PREPARING -> seen.next().thenCompose(changed -> readVotes());
                case YES -> readVotes();
              };
            })
        .thenCompose(unused -> countVotes());
  }

  private CompletableFuture<Void> readVotes() {
    List<String> names = List.copyOf(silent);
    return s.getEach(Lists.transform(names, name -> tree.vote(id, name)))
        .thenAccept(
            votes -> {
              for (int i = 0; i < names.size(); i++) {
                if (isFinal(votes.get(i))) {
                  count(names.get(i), votes.get(i));
                }
              }
            });
  }

  /** For a transaction that takes long: any vote, death or abort is now noticed at once. */
  private void watchEveryone(Map<String, String> nodes) {
    for (String name : List.copyOf(silent)) {
      String vote = tree.vote(id, name);
      failWith(
          s.until(Query.data(vote).ifPresent(), seen -> isFinal(seen.node(vote)))
              .thenApply(seen -> seen.node(vote))
              .applyToEither(
                  s.untilGone(requireNonNull(nodes.get(name))).thenCompose(gone -> s.get(vote)),
                  Function.identity())
              .thenAccept(last -> count(name, last)));
    }
    // Before a commit the record changes only when someone aborts, and abort() finds out why.
    String record = tree.record(id);
    failWith(
        s.until(Query.stat(record), seen -> seen.stat(record).map(Stat::getVersion).orElse(1) != 0)
            .thenRun(() -> conclude(Verdict.COORDINATOR_LOST, "its record was changed")));
  }

  private static boolean isFinal(Optional<Node> vote) {
    return vote.isEmpty() || Vote.isYes(vote);
  }

  private void count(String name, Optional<Node> last) {
    if (!Vote.isYes(last)) {
      conclude(Verdict.PARTICIPANT_LOST, name + " stopped before it voted");
    } else if (silent.remove(name) && silent.isEmpty()) {
      conclude(Verdict.COMMITTED, "every participant voted yes");
    }
  }

  private void conclude(Verdict verdict, String reason) {
    outcome.complete(TransactionRecord.decision(proposal, verdict, reason));
  }

  private void failWith(CompletableFuture<?> wait) {
    Futures.on(wait, unused -> {}, outcome::completeExceptionally);
  }
}
