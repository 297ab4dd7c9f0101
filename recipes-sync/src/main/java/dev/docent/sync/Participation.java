package dev.docent.sync;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.docent.core.ConflictException;
import dev.docent.core.ConflictException.Reason;
import dev.docent.core.Node;
import dev.docent.core.OutcomeUnknownException;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Body;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Grant;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.Watched;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A participant's side of one transaction. Each step reads the record and the vote, and does what
 * they call for, so a fresh start and a recovery are the same code.
 *
 * <p>Only the run that moved the vote to {@link Vote#PREPARING} may move it to yes. Whoever finds
 * it there is a successor, and aborts.
 */
final class Participation {
  private static final Logger LOG = LoggerFactory.getLogger(Participation.class);
  private static final long FIRST_PAUSE_MILLIS = 100;
  private static final long LONGEST_PAUSE_MILLIS = 10_000;

  /** Keeps what a handler throws from being taken for a failure of ours. */
  private static final class HandlerFailed extends RuntimeException {
    HandlerFailed(Throwable cause) {
      super(cause);
    }
  }

  private final Scope term;
  private final Grant lease;
  private final TransactionTree tree;
  private final String id;
  private final String name;
  private final TransactionHandler handler;
  private long pauseMillis = FIRST_PAUSE_MILLIS;

  /** What this run began to prepare and has not settled, which a replaced tree may not show. */
  private @Nullable Proposal prepared;

  private boolean mayHaveVotedYes;

  Participation(
      Scope term,
      Grant lease,
      TransactionTree tree,
      String id,
      String name,
      TransactionHandler handler) {
    this.term = term;
    this.lease = lease;
    this.tree = tree;
    this.id = id;
    this.name = name;
    this.handler = handler;
  }

  /** Completes when the transaction is finished here, and fails if the term ends first. */
  CompletableFuture<Void> run() {
    // Nearly always the vote is untouched, which spares reading it. If not, its write fails.
    return settled(whileOpen(Vote.INVITED, 0))
        .thenCompose(v -> Futures.discard(Futures.repeat(() -> settled(readAndStep()))));
  }

  /** Empty if there is more to do. */
  private CompletableFuture<Optional<Boolean>> settled(CompletableFuture<Boolean> step) {
    return step.exceptionallyCompose(error -> afterFailure(Futures.cause(error)))
        .thenApply(finished -> Optional.of(true).filter(v -> finished));
  }

  private CompletableFuture<Boolean> readAndStep() {
    return term.getEach(List.of(tree.record(id), tree.vote(id, name)))
        .thenCompose(nodes -> step(nodes.get(0), nodes.get(1)));
  }

  /** Completes with whether the transaction is finished here. */
  private CompletableFuture<Boolean> step(Optional<Node> recordNode, Optional<Node> voteNode) {
    if (!lease.isValid()) {
      return failedFuture(lease.lostError());
    }
    if (prepared == null && (recordNode.isEmpty() || voteNode.isEmpty())) {
      return forget();
    }
    if (recordNode.isEmpty()) {
      return settleWithoutRecord(requireNonNull(prepared)).thenCompose(unused -> forget());
    }
    TransactionRecord record = TransactionRecord.of(recordNode.get());
    Vote stored = voteNode.map(Vote::of).orElse(Vote.INVITED);
    Vote vote = stored == Vote.INVITED && prepared != null ? Vote.PREPARING : stored;
    if (record.decision().isEmpty()) {
      return whileOpen(vote, voteNode.map(Node::version).orElse(0));
    }
    return (vote == Vote.INVITED
            ? Futures.done()
            : apply(record.proposal(), record.decision().get().committed()))
        .thenCompose(unused -> forget());
  }

  /** Does what a vote at that version calls for, unless the record is decided or gone. */
  private CompletableFuture<Boolean> whileOpen(Vote vote, int version) {
    String path = tree.record(id);
    return term.watch(Query.data(path).ifPresent())
        .thenCompose(
            watched ->
                Futures.attempt(() -> proceed(watched, vote, version))
                    .whenComplete((unused, error) -> watched.cancel()))
        .thenApply(unused -> false);
  }

  private CompletableFuture<Void> proceed(Watched watched, Vote vote, int version) {
    Optional<TransactionRecord> record = watched.node(tree.record(id)).map(TransactionRecord::of);
    if (record.isEmpty() || record.get().decision().isPresent()) {
      return Futures.done();
    }
    Proposal proposal = record.get().proposal();
    return switch (vote) {
      case INVITED -> prepareAndVote(proposal, watched, version);
      case PREPARING ->
          abort(proposal, Decision.Verdict.PARTICIPANT_LOST, name + " stopped before it voted");
      case YES -> awaitDecision(proposal, watched);
    };
  }

  /** Someone deleted the transaction, or restored a tree from before it. */
  private CompletableFuture<Void> settleWithoutRecord(Proposal proposal) {
    if (!mayHaveVotedYes) {
      return apply(proposal, false);
    }
    LOG.error(
        "{} voted yes on {}, but {} was deleted before it heard the decision, so it stays prepared. Commit it by hand if the coordinator or another participant says that it committed, and abort it otherwise.",
        name,
        proposal,
        tree.record(id));
    prepared = null;
    return Futures.done();
  }

  private CompletableFuture<Void> prepareAndVote(Proposal proposal, Watched open, int version) {
    // A copy of a transaction has no coordinator, and its votes are back at version 0.
    String coordinator = tree.coordinator(id);
    return Futures.recover(
        write(Vote.PREPARING, new Transaction().check(coordinator), open, version)
            .thenRun(() -> prepared = proposal)
            .thenCompose(unused -> objection(proposal))
            .thenCompose(objection -> vote(proposal, objection, open, version + 1)),
        ConflictException.class,
        conflict ->
            conflict.path().equals(coordinator) ? abortOrphan(proposal) : failedFuture(conflict));
  }

  private CompletableFuture<Void> vote(
      Proposal proposal, Optional<String> objection, Watched open, int version) {
    return stillHoldsName()
        .thenCompose(
            holds -> {
              if (!holds) {
                return undoAsOutsider(proposal);
              }
              return objection.isPresent()
                  ? abort(proposal, Decision.Verdict.VOTED_NO, objection.get())
                  : voteYes(proposal, open, version);
            });
  }

  private CompletableFuture<Void> voteYes(Proposal proposal, Watched open, int version) {
    return write(Vote.YES, new Transaction(), open, version)
        .whenComplete(
            (unused, error) ->
                mayHaveVotedYes =
                    error == null || Futures.cause(error) instanceof OutcomeUnknownException)
        .thenCompose(voted -> awaitDecision(proposal, open))
        .exceptionallyCompose(
            error ->
                mayHaveVotedYes || lease.isValid()
                    ? failedFuture(error)
                    : undoAsOutsider(proposal));
  }

  /**
   * True shows that any successor starts after {@code prepare} returned. The vote cannot show that,
   * since a yes that goes unanswered may have landed, and then must not be undone.
   */
  private CompletableFuture<Boolean> stillHoldsName() {
    return lease.isValid()
        ? term.tidy(lease.guard()).handle((committed, error) -> error == null)
        : completedFuture(false);
  }

  /**
   * The name was lost during {@code prepare}, so there can be no yes. A successor aborts too, but
   * may have done so too early to undo this work. So the attempts outlast the term.
   */
  private CompletableFuture<Void> undoAsOutsider(Proposal proposal) {
    return Futures.discard(
        Futures.repeat(
            () ->
                apply(proposal, false)
                    .thenApply(undone -> Optional.of(true))
                    .exceptionallyCompose(
                        error ->
                            term.recipes()
                                .run(s -> backOff(s, Futures.cause(error)))
                                .thenApply(rested -> Optional.empty()))));
  }

  private CompletableFuture<Optional<String>> objection(Proposal proposal) {
    return term.recipes()
        .offLoop(() -> handler.prepare(proposal))
        .handle(
            (yes, error) -> {
              if (error == null) {
                return yes ? Optional.empty() : Optional.of(name + " voted no");
              }
              LOG.warn("{} votes no, since its prepare threw for {}", name, proposal, error);
              return Optional.of(name + " could not prepare: " + Futures.cause(error));
            });
  }

  private CompletableFuture<?> write(Vote vote, Transaction checks, Watched open, int version) {
    String record = tree.record(id);
    checks.check(record, open.stat(record).orElseThrow().getVersion());
    return term.commitOwn(checks.set(tree.vote(id, name), vote.encode(), version), lease);
  }

  private CompletableFuture<Void> awaitDecision(Proposal proposal, Watched open) {
    Body<Boolean> isOrphaned =
        s ->
            open.next()
                .thenApply(changed -> false)
                .applyToEither(
                    s.pause(TransactionTree.BRIEF)
                        .thenCompose(v -> s.untilGone(tree.coordinator(id)))
                        .thenApply(gone -> true),
                    Function.identity());
    return term.attempt(isOrphaned)
        .thenCompose(orphaned -> orphaned ? abortOrphan(proposal) : Futures.done());
  }

  private CompletableFuture<Void> abortOrphan(Proposal proposal) {
    return abort(proposal, Decision.Verdict.COORDINATOR_LOST, "the coordinator died");
  }

  private CompletableFuture<Void> abort(Proposal proposal, Decision.Verdict why, String reason) {
    return Futures.discard(tree.abort(term, TransactionRecord.decision(proposal, why, reason)));
  }

  private CompletableFuture<Void> apply(Proposal proposal, boolean commit) {
    Consumer<Proposal> callback = commit ? handler::commit : handler::abort;
    return term.recipes()
        .offLoop(
            () -> {
              callback.accept(proposal);
              return true;
            })
        .thenRun(() -> prepared = null)
        .exceptionallyCompose(error -> failedFuture(new HandlerFailed(Futures.cause(error))));
  }

  private CompletableFuture<Boolean> forget() {
    return tree.dismiss(term, id, name, Transaction.ANY_VERSION)
        .thenCompose(
            both ->
                both
                    ? Futures.done()
                    : term.remove(tree.vote(id, name))
                        .thenCompose(v -> term.remove(tree.invitation(id, name))))
        .thenCompose(v -> tree.deleteIfFinished(term, id))
        .thenApply(v -> true);
  }

  private CompletableFuture<Boolean> afterFailure(Throwable error) {
    if (error instanceof ConflictException conflict && conflict.reason() != Reason.NOT_EMPTY) {
      return completedFuture(false);
    }
    return backOff(term, error).thenApply(unused -> false);
  }

  private CompletableFuture<Void> backOff(Scope s, Throwable error) {
    if (lease.isValid() || error instanceof HandlerFailed) {
      LOG.warn("{} could not finish {} yet", name, tree.record(id), error);
    }
    Duration pause = Duration.ofMillis(pauseMillis);
    pauseMillis = Math.min(2 * pauseMillis, LONGEST_PAUSE_MILLIS);
    return s.pause(pause);
  }
}
