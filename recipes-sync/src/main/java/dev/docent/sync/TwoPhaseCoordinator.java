package dev.docent.sync;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.cache.CacheBuilder;
import dev.docent.core.DocentClient;
import dev.docent.core.OutcomeUnknownException;
import dev.docent.core.RefusedException;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Operation;
import dev.docent.core.recipe.Recipes;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Runs transactions that named {@link TwoPhaseParticipant participants} all commit or all abort.
 * One object may run any number at once, and any number of coordinators may share a path.
 *
 * <p><b>Guarantee:</b> a transaction has one durable decision, which is to commit only if every
 * participant durably voted yes. A no, the time limit, or a participant that is not running or
 * stops before voting aborts it.
 *
 * <p><b>Cost:</b> about eight round trips from the call to the decision, however many take part.
 *
 * <p><b>Failure:</b> if the coordinator dies before deciding, the participants abort when its
 * session ends; they never wait for it to return. An interrupt or cancel aborts, unless the commit
 * was already sent.
 */
public final class TwoPhaseCoordinator {
  /** Leaves room in one request for the rest of the transaction. */
  public static final int MAX_PAYLOAD_BYTES = 512 << 10;

  private final Recipes recipes;
  private final TransactionTree tree;
  private final Map<String, String> running =
      CacheBuilder.newBuilder()
          .concurrencyLevel(1)
          .maximumSize(1000)
          .<String, String>build()
          .asMap();

  /** Nothing is sent until it is used. Missing nodes of the path are created as containers. */
  public TwoPhaseCoordinator(DocentClient client, String path) {
    this.recipes = client.recipes();
    this.tree = new TransactionTree(path);
  }

  /**
   * Proposes the payload and returns the decision. Participants may still be applying it: see
   * {@link #awaitApplied}.
   *
   * @param timeout for the whole call, connecting included
   * @throws OutcomeUnknownException if the commit was sent and the ensemble did not say in time
   *     whether it landed. The participants still all learn the one decision
   */
  public Decision execute(byte[] payload, Collection<String> participants, Duration timeout)
      throws InterruptedException {
    return transaction(payload, participants, timeout).await();
  }

  public CompletableFuture<Decision> executeAsync(
      byte[] payload, Collection<String> participants, Duration timeout) {
    return transaction(payload, participants, timeout).async();
  }

  /** Returns whether, in time, every participant that prepared has run its commit or abort. */
  public boolean awaitApplied(Decision decision, Duration timeout) throws InterruptedException {
    return applied(decision).optionalWithin(timeout).await().isPresent();
  }

  /** Cancelling the future ends the wait. */
  public CompletableFuture<Void> awaitAppliedAsync(Decision decision) {
    return applied(decision).async(all -> null);
  }

  private Operation<Decision> transaction(
      byte[] payload, Collection<String> participants, Duration timeout) {
    checkArgument(!participants.isEmpty(), "A transaction needs at least one participant");
    checkArgument(
        timeout.compareTo(Duration.ZERO) > 0,
        "Participants need time to vote, so the timeout cannot be %s",
        timeout);
    if (payload.length > MAX_PAYLOAD_BYTES) {
      throw new RefusedException(
          "The payload is too large: %d bytes, over the limit of %d. Store it elsewhere and propose its address."
              .formatted(payload.length, MAX_PAYLOAD_BYTES));
    }
    List<String> names =
        participants.stream().map(TransactionTree::checkedName).distinct().sorted().toList();
    Proposal proposal = new Proposal(recipes.newId().toString(), names, payload);
    return recipes
        .operation(
            "run a transaction at " + tree.path(),
            s -> new Coordination(s, tree, proposal, running).run(timeout))
        .withoutDeadline();
  }

  private Operation<List<Void>> applied(Decision decision) {
    List<String> votes =
        decision.participants().stream().map(name -> tree.vote(decision.id(), name)).toList();
    return recipes
        .operation(
            "wait for the participants of transaction " + decision.id(),
            s ->
                s.catchUp()
                    .thenCompose(v -> Futures.all(votes.stream().map(s::untilGone).toList())))
        .withoutDeadline();
  }
}
