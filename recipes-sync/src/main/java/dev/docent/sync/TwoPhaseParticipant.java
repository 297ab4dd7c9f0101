package dev.docent.sync;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.docent.core.DocentClient;
import dev.docent.core.DocentException;
import dev.docent.core.UnavailableException;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Grant;
import dev.docent.core.recipe.Layout;
import dev.docent.core.recipe.Line;
import dev.docent.core.recipe.Listing;
import dev.docent.core.recipe.Observer;
import dev.docent.core.recipe.Operation;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.Registration;
import dev.docent.core.recipe.Scope;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes part, under a name, in the transactions of a {@link TwoPhaseCoordinator}. One process at a
 * time runs under a name.
 *
 * <p><b>Guarantee:</b> every participant of a transaction is told the same decision. One that stops
 * after {@code prepare} began is told when it starts again, however much later.
 *
 * <p><b>Cost:</b> nine requests, five of them small writes, for each transaction. It hears only of
 * those that name it.
 *
 * <p><b>Failure:</b> a reconnect within the session disturbs nothing. If the session is lost, what
 * it had not yet voted on aborts, and it takes its name again by itself.
 */
public final class TwoPhaseParticipant implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(TwoPhaseParticipant.class);

  private final Recipes recipes;
  private final TransactionTree tree;
  private final String name;
  private final TransactionHandler handler;
  private final Line line;

  /** Kept across leases, so that a new one does not overlap a callback that is still running. */
  private final Map<String, CompletableFuture<Void>> atWork = new HashMap<>();

  private final CompletableFuture<TwoPhaseParticipant> started = Futures.pending();
  private Registration life = Registration.NONE;
  private @Nullable Grant lease;

  private TwoPhaseParticipant(
      DocentClient client, String path, String name, TransactionHandler handler) {
    this.recipes = client.recipes();
    this.tree = new TransactionTree(path);
    this.name = TransactionTree.checkedName(name);
    this.handler = requireNonNull(handler, "handler");
    line = new Line(tree.line(name), Layout.MUTEX, "two-phase-participant");
  }

  /**
   * Takes the name, and from then on handles its transactions, those left by an earlier run
   * included. After a crash it first waits for the earlier run's session to expire.
   *
   * @throws UnavailableException if the name is not free within the session timeout and the
   *     operation timeout together
   */
  public static TwoPhaseParticipant start(
      DocentClient client, String path, String name, TransactionHandler handler)
      throws InterruptedException {
    TwoPhaseParticipant participant = new TwoPhaseParticipant(client, path, name, handler);
    Duration limit = client.sessionTimeout().plus(participant.recipes.operationTimeout());
    return participant
        .starting()
        .optionalWithin(limit)
        .await()
        .orElseThrow(() -> participant.notStarted(limit));
  }

  /**
   * As {@link #start}, but waits for the name however long it takes, as a standby would. Cancelling
   * the future ends the wait.
   */
  public static CompletableFuture<TwoPhaseParticipant> startAsync(
      DocentClient client, String path, String name, TransactionHandler handler) {
    return new TwoPhaseParticipant(client, path, name, handler).starting().async();
  }

  /**
   * Gives the name up, which aborts what it has not voted on. A callback that is running finishes,
   * and a {@code prepare} among those is followed by its {@code abort}.
   */
  @Override
  public void close() {
    stopping().awaitUninterruptibly();
  }

  public CompletableFuture<Void> closeAsync() {
    return stopping().async();
  }

  private Operation<Void> stopping() {
    return recipes
        .operation("stop the participant " + name, s -> stop())
        .withoutDeadline()
        .evenIfClosed();
  }

  private Operation<TwoPhaseParticipant> starting() {
    return recipes
        .operation(
            "start the participant " + name,
            s -> {
              life = recipes.repeat(this::holdName, this::onRefused);
              s.onEnd(
                  () -> {
                    if (lease == null) {
                      life.cancel();
                    }
                  });
              return started;
            })
        .withoutDeadline()
        .undoing(TwoPhaseParticipant::stop);
  }

  private UnavailableException notStarted(Duration limit) {
    return new UnavailableException(
        "Could not start the participant %s at %s within %d ms: %s."
            .formatted(
                name,
                tree.path(),
                limit.toMillis(),
                recipes.state().isConnected()
                    ? "another is running under that name. Stop it, or choose another name"
                    : "no server answered. Check that a majority of the ensemble is up"));
  }

  /** One term under the name. It ends by starting again, or by being stopped. */
  private CompletableFuture<Void> holdName(Scope term) {
    return term.line(line, "", false, recipes.clientName().getBytes(UTF_8))
        .thenCompose(
            granted -> {
              lease = granted;
              granted.onEnd(how -> term.restart());
              term.onEnd(
                  recipes.followChildren(tree.inbox(name), new Inbox(term, granted))::cancel);
              started.complete(this);
              return Futures.pending();
            });
  }

  private void onRefused(DocentException error) {
    if (!started.completeExceptionally(error)) {
      LOG.warn("The participant {} cannot take its name again", name, error);
    }
  }

  private CompletableFuture<Void> stop() {
    life.cancel();
    return requireNonNull(lease).release();
  }

  /** Starts a {@link Participation} for each invitation, under one lease on the name. */
  private final class Inbox implements Observer<Optional<Listing>> {
    private final Scope term;
    private final Grant granted;
    private Set<String> known = Set.of();

    Inbox(Scope term, Grant granted) {
      this.term = term;
      this.granted = granted;
    }

    @Override
    public void onChange(Optional<Listing> listing) {
      Set<String> before = known;
      known = new TreeSet<>(Listing.namesOf(listing));
      known.stream().filter(id -> !before.contains(id)).forEach(this::takePart);
    }

    @Override
    public void onError(DocentException error) {
      LOG.warn("The participant {} cannot read its invitations", name, error);
    }

    private void takePart(String id) {
      CompletableFuture<Void> work =
          atWork
              .getOrDefault(id, Futures.done())
              .thenCompose(v -> new Participation(term, granted, tree, id, name, handler).run())
              .exceptionally(termEnded -> null);
      atWork.put(id, work);
      work.thenRun(() -> atWork.remove(id, work));
    }
  }
}
