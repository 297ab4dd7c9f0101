package dev.docent.sync;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.OutcomeUnknownException;
import dev.docent.core.Transaction;
import dev.docent.core.UnavailableException;
import dev.docent.core.recipe.Committed;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Guard;
import dev.docent.core.recipe.Held;
import dev.docent.core.recipe.NodeId;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.Registration;
import dev.docent.core.recipe.Scope;
import dev.docent.sync.Batch.Change;
import dev.docent.sync.Batch.Request;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/**
 * Applies one client's changes to one node: it reads the node in its {@linkplain Turns turn}, folds
 * every waiting change into its data, and writes the result at the version that it read. Changes
 * that arrive meanwhile share the next write. Within its turn a client skips the read, since it
 * knows what it wrote last.
 */
final class Updater {
  private static final int MAX_BATCH = 1024;

  /** How long an updater, and its turn, wait for a caller that comes straight back for more. */
  private static final Duration LINGER = Duration.ofMillis(2);

  /** Long enough to spread the cost of a hand-off over many writes. */
  private static final Duration SLICE = Duration.ofMillis(20);

  private static final class ByPath {
    final Map<String, Updater> busy = new HashMap<>();
  }

  private final Recipes recipes;
  private final String path;
  private final Map<String, Updater> busy;
  private final Turns turns;
  private final Set<Request<?>> waiting = new LinkedHashSet<>();
  private @Nullable CompletableFuture<Void> life;
  private CompletableFuture<Boolean> arrival = completedFuture(true);

  /** Whether changes follow each other closely. If not, keeping the turn only delays the others. */
  private boolean inDemand;

  /** Whether more changes were waiting when the last write landed. */
  private boolean crowded;

  private Updater(Recipes recipes, String path, Turns.LastingPin pin, Map<String, Updater> busy) {
    this.recipes = recipes;
    this.path = path;
    this.busy = busy;
    turns = new Turns(recipes, path, pin);
  }

  /** Applies the change once, after those submitted before it. */
  static <R> CompletableFuture<R> submit(
      Scope caller, String path, Turns.LastingPin pin, Change<R> change) {
    Map<String, Updater> busy = caller.recipes().shared(ByPath.class, ByPath::new).busy;
    Request<R> request = new Request<>(caller, change, Futures.pending());
    busy.computeIfAbsent(path, p -> new Updater(caller.recipes(), p, pin, busy)).add(request);
    return request.result();
  }

  private void add(Request<?> request) {
    waiting.add(request);
    request
        .caller()
        .explainDelay(
            () ->
                Optional.of("other clients were ahead of it")
                    .filter(obstacle -> recipes.state().isConnected() && turns.isHeldUp()));
    request
        .caller()
        .onEnd(
            () -> {
              if (waiting.remove(request) && waiting.isEmpty()) {
                busy.remove(path, this);
                requireNonNull(life).cancel(false);
              }
            });
    inDemand = life != null;
    if (life == null) {
      life = recipes.run(this::takeTurn);
    }
    arrival.complete(true);
  }

  /** One turn, which ends by starting again: a lost race and a spent turn are all the same. */
  private CompletableFuture<Void> takeTurn(Scope s) {
    if (waiting.isEmpty()) {
      busy.remove(path, this);
      return Futures.done();
    }
    return turns
        .take(s)
        .thenApply(turn -> new Writing(s, turn))
        .thenCompose(writing -> Futures.repeat(writing::nextBatch))
        .exceptionallyCompose(error -> afterFailure(s, List.copyOf(waiting), Futures.cause(error)));
  }

  /** An {@link UnavailableException} is the end of a session, with nothing written. */
  private <T> CompletableFuture<T> afterFailure(Scope s, List<Request<?>> whose, Throwable error) {
    if (!s.isOver() && !(error instanceof UnavailableException)) {
      whose.forEach(waiting::remove);
      whose.forEach(request -> request.result().completeExceptionally(error));
    }
    return s.restart();
  }

  /** The writes of one turn. */
  private final class Writing {
    final Scope s;
    final Turns.Turn turn;
    Optional<Node> node;
    Guard unchanged;
    long since = recipes.now();
    long idleSince;
    boolean lingering;

    Writing(Scope s, Turns.Turn turn) {
      this.s = s;
      this.turn = turn;
      node = turn.seen().node(path);
      unchanged = turn.seen().versionOnly(path);
      s.onEnd(() -> arrival.complete(false));
    }

    /** Completes only if the turn goes on. */
    CompletableFuture<Optional<Void>> nextBatch() {
      Batch batch =
          new Batch(path, waiting.stream().limit(MAX_BATCH).toList(), node.map(Node::data));
      return batch
          .fold()
          .thenCompose(
              v ->
                  node.isEmpty() || batch.writers.isEmpty()
                      ? Futures.done()
                      : s.keepData(node.get()))
          .thenCompose(v -> settle(batch))
          .exceptionallyCompose(
              error ->
                  batch.isLostRace(Futures.cause(error))
                      ? s.restart()
                      : afterFailure(s, batch.requests, Futures.cause(error)))
          .thenApply(kept -> answer(batch, kept))
          .thenCompose(goesOn -> awaitMore().thenApply(more -> more && goesOn))
          .thenCompose(again -> again ? completedFuture(Optional.empty()) : s.restart());
    }

    /** Returns whether the turn goes on. */
    boolean answer(Batch batch, boolean kept) {
      turns.onWon();
      batch.requests.forEach(waiting::remove);
      crowded = !waiting.isEmpty();
      boolean goesOn = kept && (crowded || turns.isContended());
      if (!goesOn) {
        // The last of a crowd may go on to delete the node, so the ticket goes ahead of its answer.
        turn.ticket().ifPresent(Held::release);
      }
      batch.answer();
      return goesOn;
    }

    CompletableFuture<Boolean> awaitMore() {
      if (!waiting.isEmpty()) {
        return completedFuture(true);
      }
      arrival = Futures.pending();
      idleSince = recipes.now();
      if (!lingering) {
        linger();
      }
      return arrival;
    }

    /** One timer serves all the writes that it outlasts, since each timer wakes a thread. */
    void linger() {
      Duration left = LINGER.minusNanos(recipes.now() - idleSince);
      lingering = !arrival.isDone() && left.compareTo(Duration.ZERO) > 0;
      if (lingering) {
        s.pause(left).thenRun(this::linger);
      } else {
        arrival.complete(false);
      }
    }

    /** Completes with whether the turn was kept, and the node is known. */
    CompletableFuture<Boolean> settle(Batch batch) {
      if (batch.writers.stream().anyMatch(Scope::isOver)) {
        // A caller who gave up while a function ran was told that nothing changed.
        return s.restart();
      }
      boolean keep =
          turn.ticket().isPresent()
              && recipes.now() - since < SLICE.toNanos()
              && (crowded || (inDemand && turns.isContended()));
      return batch.writers.isEmpty() ? confirm(keep) : write(batch, keep);
    }

    CompletableFuture<Boolean> write(Batch batch, boolean keep) {
      byte[] data = batch.data.orElseThrow();
      Transaction steps =
          node.isPresent()
              ? new Transaction().set(path, data)
              : new Transaction().create(path, data, NodeOptions.persistent().withParents());
      List<Registration> told = batch.writers.stream().map(Scope::writingElsewhere).toList();
      return commit(steps, batch.alongside, keep)
          .whenComplete(
              (committed, error) -> {
                if (error != null && !(Futures.cause(error) instanceof OutcomeUnknownException)) {
                  told.forEach(Registration::cancel);
                }
              })
          .thenApply(
              committed -> {
                Optional<Stat> after = committed.stat(0).filter(stat -> keep);
                after.ifPresent(stat -> onWritten(new Node(path, data, stat)));
                return after.isPresent();
              });
    }

    void onWritten(Node written) {
      node = Optional.of(written);
      unchanged = turn.seen().versionOnly(path, written.stat());
      // There is no point in passing the turn on while a write finds no other ticket.
      if (turns.tickets(written) <= 1) {
        since = recipes.now();
      }
    }

    /**
     * A batch that changes nothing, such as a failed compare, must not answer from a stale read.
     */
    CompletableFuture<Boolean> confirm(boolean keep) {
      Optional<NodeId.State> read = node.map(known -> NodeId.State.of(known.stat()));
      if (turn.ticket().isPresent()
          && read.filter(state -> state.version() != Transaction.ANY_VERSION).isPresent()) {
        return Futures.recover(
            commit(new Transaction(), new Transaction(), keep).thenApply(checked -> keep),
            OutcomeUnknownException.class,
            unknown -> s.restart());
      }
      return s.read(Query.stat(path).latest())
          .thenCompose(
              now ->
                  now.stat(path).map(NodeId.State::of).equals(read)
                      ? completedFuture(false)
                      : s.restart());
    }

    /** Ties the steps to the node that was read, and passes the turn on unless it is kept. */
    CompletableFuture<Committed> commit(Transaction steps, Transaction alongside, boolean keep) {
      turn.lastingPin().ifPresent(steps::check);
      steps.addAll(alongside);
      return turn.ticket()
          .map(ticket -> s.commitOwn(steps, unchanged, keep ? ticket : ticket.handOver()))
          .orElseGet(() -> s.commitOwn(steps, unchanged));
    }
  }
}
