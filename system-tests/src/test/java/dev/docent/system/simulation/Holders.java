package dev.docent.system.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.docent.core.ConflictException;
import dev.docent.core.Lease;
import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.Transaction;
import dev.docent.core.TreeChange;
import dev.docent.simulation.Commit;
import dev.docent.simulation.CommittedTree;
import dev.docent.simulation.Fault;
import dev.docent.simulation.SimulatedClient;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * The rules of leases, checked after every event: a valid lease has a node in the tree, an
 * exclusive one has no valid rival, tokens rise, and a guarded write lands only while the node
 * stands. A lease whose node the operator took is excused from the first three.
 */
final class Holders {
  static final String FENCED = "/fenced";

  private record Removal(long session, String path, long time) {}

  private final class Held {
    final Actor actor;
    final Lease lease;
    final String path;
    final boolean exclusive;
    final long askedAt;
    final long session;
    boolean hasNode;

    Held(Actor actor, Lease lease, String path, boolean exclusive, long askedAt) {
      this.actor = actor;
      this.lease = lease;
      this.path = path;
      this.exclusive = exclusive;
      this.askedAt = askedAt;
      session = actor.client.sessionId();
      hasNode = ownsNode(session, path);
    }

    boolean isExcused() {
      return run.wasRestoredSince(askedAt)
          || forced.stream()
              .anyMatch(r -> r.session == session && r.time >= askedAt && r.path.startsWith(path));
    }
  }

  private final Run run;
  private final CommittedTree tree;
  private final Writes guardedWrites;
  private final List<Held> valid = new ArrayList<>();
  private final List<Removal> forced = new ArrayList<>();
  private final Set<String> storedOnPaths = new HashSet<>();
  private final Map<String, Long> lastTokens = new HashMap<>();
  private final Map<String, Held> writers = new HashMap<>();

  Holders(Run run) {
    this.run = run;
    tree = run.sim.tree();
    guardedWrites = new Writes(run);
    tree.onCommit(this::onCommit);
    run.sim.always("leases are truthful", this::areTruthful);
  }

  /**
   * Takes a lease that has just been granted.
   *
   * @param path its node is there or below
   * @param askedAt a time before its node was created
   */
  void granted(Actor actor, Lease lease, String path, boolean exclusive, long askedAt) {
    granted(actor, lease, path, exclusive, askedAt, lease.token());
  }

  void granted(Actor actor, Lease lease, String path, boolean exclusive, long askedAt, long token) {
    if (!lease.isValid()) {
      return;
    }
    Held held = new Held(actor, lease, path, exclusive, askedAt);
    valid.add(held);
    if (!held.isExcused()) {
      long last = lastTokens.getOrDefault(path, 0L);
      run.check(
          !exclusive || token > last,
          () -> "%s got token %s of %s after %s".formatted(actor, token, path, last));
      lastTokens.put(path, Math.max(token, last));
    }
  }

  /** Excuses the lease of a node that someone is about to take away. */
  void expectLossOf(Node node) {
    forced.add(new Removal(node.stat().getEphemeralOwner(), node.path(), run.now()));
  }

  /** Holds the lease for a while, perhaps writes under it, and closes it whatever happens. */
  CompletableFuture<?> useAndClose(Actor actor, Lease lease) {
    CompletableFuture<?> work =
        run.sim.random().nextInt(3) == 0
            ? actor.pause().thenCompose(rested -> writeUnder(actor, lease))
            : actor.pause();
    return work.handle((result, error) -> actor.finish("release", lease.closeAsync()))
        .thenCompose(released -> released)
        .thenCompose(released -> work);
  }

  CompletableFuture<?> writeUnder(Actor actor, Lease lease) {
    String value = actor.newValue();
    valid.stream().filter(held -> held.lease == lease).forEach(held -> writers.put(value, held));
    Held writer = writers.get(value);
    if (writer != null && run.sim.random().nextInt(4) == 0) {
      return storeOnPath(writer, value);
    }
    Transaction write =
        new Transaction()
            .create(
                FENCED + "/" + value,
                value.getBytes(UTF_8),
                NodeOptions.persistent().withParents());
    if (writer != null && lease.isValid() && run.sim.random().nextInt(3) == 0) {
      return writeFromElsewhere(actor, lease.exportGuard().transaction().addAll(write), value);
    }
    return guardedWrites.track(value, actor.call("guarded write", lease.commitAsync(write)));
  }

  /** In no order with the lease's own writes, and perhaps after its end. */
  private CompletableFuture<?> writeFromElsewhere(Actor actor, Transaction fenced, String value) {
    List<SimulatedClient> clients = run.sim.clients();
    SimulatedClient other = clients.get(run.sim.random().nextInt(clients.size()));
    actor.note(() -> "has " + other + " write " + value + " under its guard");
    guardedWrites.track(value, other.docent().asyncNodes().commit(fenced));
    return actor.pause();
  }

  /** The lock's own path is a container, which the ensemble would reap with its data. */
  private CompletableFuture<?> storeOnPath(Held held, String value) {
    Transaction write = new Transaction().set(held.path, value.getBytes(UTF_8));
    return Outcome.allowing(
        error -> error instanceof ConflictException && run.hasBeenMeddledWith(),
        held.actor
            .call("guarded write on the path", held.lease.commitAsync(write))
            .thenRun(() -> storedOnPaths.add(value)));
  }

  private boolean areTruthful() {
    valid.removeIf(held -> !held.lease.isValid());
    for (int i = 0; i < valid.size(); i++) {
      Held held = valid.get(i);
      if (!held.hasNode && !held.isExcused()) {
        run.sim.fail("%s has a valid lease on %s, but no node".formatted(held.actor, held.path));
      }
      for (Held rival : valid.subList(0, i)) {
        if (rival.path.equals(held.path)
            && (held.exclusive || rival.exclusive)
            && !held.isExcused()
            && !rival.isExcused()) {
          run.sim.fail("%s and %s both hold %s".formatted(rival.actor, held.actor, held.path));
        }
      }
    }
    return true;
  }

  private void onCommit(Commit commit) {
    if (commit.cause() == Commit.Cause.RESTORE) {
      lastTokens.clear();
    }
    for (TreeChange change : commit.changes()) {
      Node node = change.node();
      if (commit.isForced() && change instanceof TreeChange.Removed) {
        forced.add(new Removal(node.stat().getEphemeralOwner(), node.path(), run.now()));
      } else if (!commit.isForced()
          && change instanceof TreeChange.Added
          && node.path().startsWith(FENCED + "/")) {
        onGuardedWrite(node.text());
      } else if (change instanceof TreeChange.Removed && storedOnPaths.contains(node.text())) {
        run.check(run.hasBeenMeddledWith(), () -> node.path() + " went with its acknowledged data");
      }
    }
    valid.forEach(held -> held.hasNode = ownsNode(held.session, held.path));
  }

  private void onGuardedWrite(String value) {
    guardedWrites.landed(value);
    Held writer = writers.get(value);
    run.check(
        writer == null || ownsNode(writer.session, writer.path) || hasLookAlike(writer),
        () -> "the guarded write of " + value + " landed without its lease's node");
  }

  /** ZooKeeper checks a node by name, so no guard can tell a copy from the original. */
  private boolean hasLookAlike(Held held) {
    return held.isExcused() && run.hasSuffered(Fault.RECREATED_NODE);
  }

  private boolean ownsNode(long session, String path) {
    for (Node node : tree.subtree(path)) {
      if (node.stat().getEphemeralOwner() == session) {
        return true;
      }
    }
    return false;
  }
}
