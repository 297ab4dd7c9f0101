package dev.docent.sync;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.collect.Comparators;
import dev.docent.core.ConflictException.Reason;
import dev.docent.core.DocentException;
import dev.docent.core.OutcomeUnknownException;
import dev.docent.core.RefusedException;
import dev.docent.core.UnavailableException;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Layout;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.ZPaths;
import dev.docent.sync.Decision.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The coordinator's side of one transaction. Nobody else commits, so until it sends the commit it
 * can report an abort with certainty, even when it cannot reach the ensemble.
 */
final class Coordination {
  private static final Logger LOG = LoggerFactory.getLogger(Coordination.class);

  private final Scope call;
  private final Recipes recipes;
  private final TransactionTree tree;
  private final Proposal proposal;
  private final String id;
  private final SortedSet<String> silent;

  /** The node of each running participant, as far as earlier transactions know. */
  private final Map<String, String> running;

  /** What this coordinator wants. Whichever cause comes first completes it. */
  private final CompletableFuture<Decision> intent = Futures.pending();

  private final CompletableFuture<Decision> result = Futures.pending();

  /** What to record unless a commit is known to have landed. */
  private Decision abort;

  /** The write that begins the transaction, while that may leave something to clean up. */
  private @Nullable CompletableFuture<?> begun;

  private boolean recorded;

  Coordination(Scope call, TransactionTree tree, Proposal proposal, Map<String, String> running) {
    this.running = running;
    this.call = call;
    this.recipes = call.recipes();
    this.tree = tree;
    this.proposal = proposal;
    id = proposal.id();
    silent = new TreeSet<>(proposal.participants());
    abort =
        TransactionRecord.decision(
            proposal, Verdict.COORDINATOR_LOST, "the coordinator gave up or lost its session");
  }

  CompletableFuture<Decision> run(Duration timeout) {
    call.pause(timeout).thenRun(this::onTimeUp);
    call.onEnd(this::cleanUp);
    Futures.relay(
        call.attempt(
                s -> tryToCommit(s, Comparators.min(TransactionTree.BRIEF, timeout.dividedBy(4))))
            .handle((unused, error) -> error == null ? intent : onError(error))
            .thenCompose(settled -> settled)
            .thenCompose(intended -> recorded || begun == null ? intent : abort(intended)),
        result);
    return result;
  }

  private CompletableFuture<Void> tryToCommit(Scope s, Duration brief) {
    return findParticipants(s)
        .thenCompose(nodes -> intent.isDone() ? intent : propose(s, nodes, brief))
        .thenCompose(intended -> intended.committed() ? commit(s, intended) : Futures.done());
  }

  /** The node of each participant that is running. One that is not aborts the transaction. */
  private CompletableFuture<Map<String, String>> findParticipants(Scope s) {
    List<String> names = proposal.participants();
    Map<String, String> nodes = new TreeMap<>();
    if (running.keySet().containsAll(names)) {
      names.forEach(name -> nodes.put(name, running.get(name)));
      return completedFuture(nodes);
    }
    Query lines =
        names.stream().map(tree::line).map(Query::children).reduce(Query::and).orElseThrow();
    return s.read(lines.latest())
        .thenApply(
            seen -> {
              for (String name : names) {
                List<Layout.Place> line = Layout.MUTEX.order(seen.children(tree.line(name)));
                if (line.isEmpty()) {
                  intend(Verdict.PARTICIPANT_LOST, name + " is not running");
                } else {
                  nodes.put(name, ZPaths.child(tree.line(name), line.get(0).name()));
                }
              }
              running.putAll(nodes);
              return nodes;
            });
  }

  private CompletableFuture<Decision> propose(Scope s, Map<String, String> nodes, Duration brief) {
    CompletableFuture<?> write =
        s.commitOwn(tree.begin(proposal, recipes.clientName(), nodes.values()));
    begun = write;
    return Futures.onConflict(
        write.thenCompose(
            unused -> {
              Futures.on(
                  new Ballot(s, tree, proposal, silent).run(nodes, brief),
                  this::intend,
                  this::onError);
              return intent;
            }),
        Reason.NO_NODE,
        () -> {
          begun = null;
          nodes.keySet().forEach(running::remove);
          return s.restart();
        });
  }

  /** The votes keep the record from now on, so the coordinator's node goes in the same write. */
  private CompletableFuture<Void> commit(Scope s, Decision decision) {
    return s.commitOwn(tree.decide(proposal, 0, decision).delete(tree.coordinator(id)))
        .thenRun(
            () -> {
              recorded = true;
              begun = null;
            });
  }

  private void onTimeUp() {
    intend(
        Verdict.TIMED_OUT,
        begun != null && begun.isDone() && recipes.state().isConnected()
            ? "no vote came in time from " + String.join(", ", silent)
            : "the ensemble did not answer in time");
    Futures.relay(intent.thenApply(this::withoutRecord), result);
  }

  private CompletableFuture<Decision> onError(Throwable error) {
    Throwable cause = Futures.cause(error);
    if (cause instanceof UnavailableException || cause instanceof OutcomeUnknownException) {
      intend(Verdict.COORDINATOR_LOST, "the coordinator lost touch with the ensemble");
    } else {
      intent.completeExceptionally(cause);
    }
    return intent;
  }

  private void intend(Verdict verdict, String reason) {
    intend(TransactionRecord.decision(proposal, verdict, reason));
  }

  private void intend(Decision decision) {
    if (!intent.isDone() && !decision.committed()) {
      abort = decision;
    }
    intent.complete(decision);
  }

  /** An abort that finds a decision leaves it, so it also tells whether a commit landed. */
  private CompletableFuture<Decision> abort(Decision intended) {
    return call.attempt(s -> tree.abort(s, abort))
        .exceptionallyCompose(
            error -> intended.committed() ? completedFuture(Optional.empty()) : failedFuture(error))
        .thenApply(
            found -> {
              recorded = found.isPresent();
              return found.orElseGet(() -> withoutRecord(intended));
            });
  }

  private Decision withoutRecord(Decision intended) {
    if (intended.committed()) {
      throw new OutcomeUnknownException(
          "Transaction %s at %s may or may not have committed: the ensemble did not confirm it in time. Its participants all learn the same decision; ask one of them before you repeat it."
              .formatted(id, tree.path()));
    }
    return intended;
  }

  private void cleanUp() {
    if (begun != null) {
      begun
          .handle((unused, error) -> recipes.run(this::leaveRecord))
          .thenCompose(leaving -> leaving)
          .whenComplete(
              (unused, error) -> {
                if (error != null && Futures.cause(error) instanceof DocentException) {
                  LOG.warn("Could not clean up {}", tree.record(id), error);
                }
              });
    }
  }

  /** If it may not abort, the participants do when its node goes. */
  private CompletableFuture<Void> leaveRecord(Scope s) {
    return Futures.recover(
            recorded ? Futures.done() : Futures.discard(tree.abort(s, abort)),
            RefusedException.class,
            refused -> Futures.done())
        .thenCompose(unused -> s.remove(tree.coordinator(id)))
        .thenCompose(unused -> tree.deleteIfFinished(s, id));
  }
}
