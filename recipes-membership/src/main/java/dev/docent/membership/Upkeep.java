package dev.docent.membership;

import static java.util.concurrent.CompletableFuture.anyOf;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.collect.Comparators;
import dev.docent.core.ConflictException.Reason;
import dev.docent.core.DocentException;
import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.OutcomeUnknownException;
import dev.docent.core.RefusedException;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Body;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.NodeId;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.Registration;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.Seen;
import dev.docent.core.recipe.Signal;
import dev.docent.core.recipe.Watched;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.Watcher.Event.EventType;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one node in being, with the wanted data, through deletions and new sessions. On the loop,
 * but for the questions that read a volatile field.
 *
 * <p>Whatever happens, it takes the same step: read the node, and make at most one write towards
 * what is wanted. Steps never overlap, so leaving cannot miss a create that was still in flight.
 */
final class Upkeep {
  private static final Logger LOG = LoggerFactory.getLogger(Upkeep.class);
  private static final Duration PAUSE_AFTER_ERROR = Duration.ofSeconds(2);
  private static final Duration SHORTEST_RENEWAL = Duration.ofMillis(50);

  /** Two that keep one lasting node with different data must not flood the ensemble. */
  private static final Duration BETWEEN_REPAIRS = Duration.ofSeconds(2);

  interface Listener {
    void onAsWanted(String path, NodeId node);

    void onRival();

    void onProblem(DocentException error);

    void onEnd();
  }

  /**
   * Who has the sole right, within a session, to create each ephemeral node. ZooKeeper records only
   * the session as a node's owner, so this is what tells two members of one client apart.
   */
  private static final class Seats {
    final Map<String, Upkeep> byPath = new HashMap<>();
  }

  private final Recipes recipes;
  private final NodeOptions options;
  private final Listener listener;
  private final @Nullable Numbering numbering;

  /** Fires when something else is wanted. */
  private final Signal<Upkeep> wishes = new Signal<>();

  private final Signal<Upkeep> vacated = new Signal<>();
  private Registration steps = Registration.NONE;

  /**
   * Where it took its seat, which it keeps from its first create in a session until it has left.
   */
  private @Nullable Seats seatedIn;

  /** For a sequential node, the prefix until it has a number. */
  private String path;

  /** Our node when last read. */
  private @Nullable NodeId own;

  // The data of the last write that was sent, and the last that the node is known to have held.
  private byte @Nullable [] sent;
  private byte @Nullable [] stored;

  private long renewalDue;
  private long repairAllowed;
  private boolean waitingOut;

  /** Whether the last write's outcome is unknown, so that the next read must not lag. */
  private boolean inDoubt;

  private volatile byte[] wanted;
  private volatile boolean leaving;
  private volatile long presentIn;

  Upkeep(Recipes recipes, String path, byte[] data, NodeOptions options, Listener listener) {
    this.recipes = recipes;
    this.path = path;
    this.options = options;
    this.listener = listener;
    numbering = options.mode().isSequential() ? new Numbering(path, options) : null;
    wanted = data;
    renewalDue = recipes.now();
    repairAllowed = renewalDue;
  }

  void start() {
    steps = recipes.repeat(this::step, listener::onProblem);
  }

  void want(byte[] data) {
    wanted = data;
    wishes.fire(this);
  }

  void leave() {
    leaving = true;
    if ((sent == null && own == null) || waitingOut) {
      end();
    }
    wishes.fire(this);
  }

  byte[] wanted() {
    return wanted;
  }

  boolean isLeaving() {
    return leaving;
  }

  boolean isWaitingOut() {
    return waitingOut;
  }

  boolean isInPlace() {
    long session = presentIn;
    return !leaving
        && session != 0
        && session == recipes.sessionId()
        && recipes.state().isConnected();
  }

  // Expiry is rounded up to a tick, which is at most half a session timeout.
  Duration timeToWaitOut() {
    return recipes.sessionTimeout().multipliedBy(2);
  }

  /** An outage, or the election that ends it, gives a dead rival's session its full time again. */
  private CompletableFuture<Void> step(Scope scope) {
    Body<Void> once = s -> s.shared(Seats.class, Seats::new).thenCompose(seats -> look(s, seats));
    return Futures.recover(
        scope.attemptUnbroken(once),
        DocentException.class,
        error -> {
          // An update or a close does not sit the pause out.
          CompletableFuture<?> due = anyOf(scope.pause(PAUSE_AFTER_ERROR), scope.next(wishes));
          listener.onProblem(error);
          return Futures.discard(due);
        });
  }

  private CompletableFuture<Void> look(Scope scope, Seats seats) {
    if (numbering != null && path.equals(numbering.prefix)) {
      return takeNumber(scope, seats, numbering);
    }
    Query node = Query.data(path).ifPresent();
    CompletableFuture<Watched> read = scope.watch(inDoubt ? node.latest() : node);
    CompletableFuture<Void> acted = read.thenCompose(seen -> act(scope, seats, seen));
    // Peers see nothing of a new session if its write replaces the old one's node.
    recipes.keepOldSessionsUntil(read.thenCompose(seen -> isOldOwn(seen) ? acted : Futures.done()));
    return acted;
  }

  private CompletableFuture<Void> act(Scope scope, Seats seats, Watched seen) {
    inDoubt = false;
    Node node = seen.node(path).orElse(null);
    Upkeep seated = seats.byPath.get(path);
    if (node != null && isOwn(node, seated)) {
      return tend(scope, seen, node);
    }
    presentIn = 0;
    if (leaving) {
      return end();
    } else if (numbering != null) {
      // Its old number again would jump a line, and could block a parent whose count began anew.
      vacateSeat();
      path = numbering.prefix;
      return Futures.done();
    } else if (node != null && !isOldOwn(seen)) {
      return waitOut(scope, seen, node.stat());
    } else if (seated != null && !equals(seated)) {
      // A missing node is not watched yet, and the seated member may be about to create it.
      CompletableFuture<?> changed =
          node != null ? seen.next() : scope.watch(Query.stat(path)).thenCompose(this::created);
      return Futures.discard(anyOf(changed, scope.next(seated.vacated), scope.next(wishes)));
    }
    takeSeat(seats);
    Transaction steps = node == null ? new Transaction() : new Transaction().delete(path);
    return write(scope, seen, steps.create(path, send(), options));
  }

  private boolean isOwn(Node node, @Nullable Upkeep seated) {
    boolean ephemeral = options.mode().isEphemeral();
    if (node.stat().getEphemeralOwner() != (ephemeral ? recipes.sessionId() : 0)) {
      return false;
    } else if (ephemeral) {
      // Not always the latest node that we made: a restore can bring back one from before.
      return equals(seated);
    }
    // It adopts a lasting node that it finds at its fixed path, but not just to delete it.
    boolean adopts = numbering == null && (!leaving || Arrays.equals(node.data(), sent));
    // The data tells one that it has made and not yet read, or a copy.
    return adopts || NodeId.of(node).equals(own) || Arrays.equals(node.data(), stored);
  }

  /** Its owner is no proof, since other members shared that session. */
  private boolean isOldOwn(Seen seen) {
    return options.mode() == CreateMode.EPHEMERAL
        && seen.stat(path)
            .filter(stat -> NodeId.of(stat).equals(own))
            .filter(stat -> stat.getEphemeralOwner() != recipes.sessionId())
            .isPresent();
  }

  private CompletableFuture<Void> created(Watched seen) {
    return seen.stat(path).isPresent() ? Futures.done() : Futures.discard(seen.next());
  }

  private CompletableFuture<Void> takeNumber(Scope scope, Seats seats, Numbering numbering) {
    return numbering
        .findLost(scope)
        .thenCompose(
            lost ->
                lost.isPresent() || leaving
                    ? completedFuture(lost)
                    : numbering.create(scope, send()))
        .thenAccept(
            numbered -> {
              if (numbered.isPresent()) {
                path = numbered.get();
                takeSeat(seats);
                onStored();
              } else if (leaving && !numbering.isInDoubt()) {
                end();
              }
            });
  }

  private CompletableFuture<Void> tend(Scope scope, Watched seen, Node node) {
    own = NodeId.of(node);
    if (leaving) {
      return delete(scope, seen);
    }
    presentIn = recipes.sessionId();
    if (!Arrays.equals(node.data(), wanted)) {
      boolean contested = !options.mode().isEphemeral() && Arrays.equals(stored, wanted);
      return contested ? repair(scope, seen) : set(scope, seen);
    }
    stored = wanted;
    CompletableFuture<?> changed = anyOf(seen.next(), scope.next(wishes));
    listener.onAsWanted(path, NodeId.of(node));
    if (options.ttl() == null) {
      return Futures.discard(changed);
    }
    return isPast(renewalDue) ? set(scope, seen) : waitFor(changed, scope, renewalDue);
  }

  private CompletableFuture<Void> repair(Scope scope, Seen seen) {
    if (isPast(repairAllowed)) {
      repairAllowed = recipes.now() + BETWEEN_REPAIRS.toNanos();
      return set(scope, seen);
    }
    LOG.warn("{} keeps being overwritten. Does another process keep it, with other data?", path);
    return waitFor(scope.next(wishes), scope, repairAllowed);
  }

  private CompletableFuture<Void> set(Scope scope, Seen seen) {
    return write(scope, seen, new Transaction().set(path, send()));
  }

  private CompletableFuture<Void> delete(Scope scope, Seen seen) {
    return Futures.onConflict(
        write(scope, seen, new Transaction().delete(path))
            .thenCompose(v -> inDoubt ? Futures.done() : end()),
        Reason.NOT_EMPTY,
        () -> {
          LOG.warn("{} is no longer kept, but stays since it has children", path);
          return end();
        });
  }

  private byte[] send() {
    sent = wanted;
    return wanted;
  }

  /** Any write starts an expiring node's time anew. */
  private void onStored() {
    stored = sent;
    Duration ttl = options.ttl();
    if (ttl != null) {
      renewalDue = recipes.now() + Comparators.max(ttl.dividedBy(2), SHORTEST_RENEWAL).toNanos();
    }
  }

  private boolean isPast(long time) {
    return time - recipes.now() <= 0;
  }

  private CompletableFuture<Void> waitFor(CompletableFuture<?> event, Scope scope, long latest) {
    return Futures.discard(anyOf(event, scope.pause(Duration.ofNanos(latest - recipes.now()))));
  }

  private CompletableFuture<Void> write(Scope scope, Seen seen, Transaction steps) {
    return Futures.recover(
        scope.commitOwn(steps, seen.versionOnly(path)).thenRun(this::onStored),
        OutcomeUnknownException.class,
        unknown -> {
          inDoubt = true;
          return Futures.done();
        });
  }

  /** A process that restarts finds its last node, which looks like a rival's until it expires. */
  private CompletableFuture<Void> waitOut(Scope scope, Watched seen, Stat rival) {
    long owner = rival.getEphemeralOwner();
    Duration patience = timeToWaitOut();
    String refusal =
        owner == 0
            ? path
                + " is a persistent node, which never expires. Delete it, or use another id or path."
            : "%s is in use by session 0x%x, which is still alive after %d ms. Stop that process, or give each its own id or path."
                .formatted(path, owner, patience.toMillis());
    Runnable refuse = () -> listener.onProblem(new RefusedException(refusal));
    waitingOut = true;
    scope.onEnd(() -> waitingOut = false);
    (owner == 0 ? Futures.done() : scope.pause(patience))
        .thenRun(
            () -> {
              scope.onEnd(wishes.each(v -> refuse.run())::cancel);
              refuse.run();
            });
    listener.onRival();
    Predicate<Seen> gone = now -> now.stat(path).filter(s -> NodeId.same(s, rival)).isEmpty();
    return Futures.discard(
        seen.next()
            .thenCompose(
                change ->
                    change.type() == EventType.NodeDeleted
                        ? completedFuture(null)
                        : scope.until(Query.stat(path), gone)));
  }

  private void takeSeat(Seats seats) {
    if (options.mode().isEphemeral()) {
      seats.byPath.put(path, this);
      seatedIn = seats;
    }
  }

  private void vacateSeat() {
    if (seatedIn != null && seatedIn.byPath.remove(path, this)) {
      vacated.fire(this);
    }
  }

  private CompletableFuture<Void> end() {
    steps.cancel();
    vacateSeat();
    listener.onEnd();
    return Futures.done();
  }
}
