package dev.docent.system.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.docent.core.ConflictException.Reason;
import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.TreeChange;
import dev.docent.core.recipe.Futures;
import dev.docent.membership.PersistentNode;
import dev.docent.simulation.Commit;
import dev.docent.simulation.Fault;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.CreateMode;

/**
 * Actors keep nodes of every mode, set their data and close them. Sequential ones share a prefix.
 * None writes to another's node, and in the end each has exactly one, with its latest data.
 */
final class PersistentNodeWorkload extends Workload {
  private static final String PARENT = "/kept";

  private final class Keeper {
    final Actor actor;
    final CreateMode mode;
    final PersistentNode node;
    final long since = run.now();

    /** The latest that was acknowledged, and those given since. */
    final List<String> wanted = new ArrayList<>();

    boolean closed;

    Keeper(Actor actor) {
      this.actor = actor;
      mode = modes.get(random.nextInt(modes.size()));
      String name = mode.isSequential() ? "n-" : "k" + run.nextNumber();
      Duration ttl = mode.isTTL() ? Duration.ofSeconds(10) : null;
      NodeOptions options = new NodeOptions(mode, ttl, null, CreateMode.CONTAINER);
      node = new PersistentNode(actor.client, PARENT + "/" + name, want().getBytes(UTF_8), options);
    }

    String want() {
      String value = actor.newValue();
      authors.put(value, this);
      wanted.add(value);
      return value;
    }

    boolean isOpen() {
      return !closed && actor.isOpen();
    }

    /** A restore, or a copy with older data, brings back a node that it rightly does not know. */
    boolean mayHaveStrays() {
      return run.wasRestoredSince(since) || run.hasSuffered(Fault.RECREATED_NODE);
    }

    boolean isSettled() {
      List<Node> own = nodes().stream().filter(n -> authors.get(n.text()) == this).toList();
      return node.isInPlace()
          && node.problem().isEmpty()
          && (own.size() == 1 || mayHaveStrays())
          && own.stream()
              .anyMatch(
                  n ->
                      n.path().equals(node.getActualPath())
                          && wanted.contains(n.text())
                          && n.stat().getEphemeralOwner()
                              == (mode.isEphemeral() ? actor.client.sessionId() : 0));
    }

    @Override
    public String toString() {
      return actor + " with " + mode + " " + wanted;
    }
  }

  private final List<CreateMode> modes =
      run.anyOf(
          List.of(CreateMode.values()),
          List.of(CreateMode.EPHEMERAL_SEQUENTIAL),
          List.of(CreateMode.PERSISTENT_SEQUENTIAL),
          List.of(CreateMode.PERSISTENT, CreateMode.CONTAINER));
  private final List<Keeper> keepers = new ArrayList<>();
  private final Map<String, Keeper> authors = new HashMap<>();
  private final Set<String> landed = new HashSet<>();

  PersistentNodeWorkload(Run run) {
    super(run);
    tree.onCommit(commit -> commit.changes().forEach(change -> judge(commit, change)));
  }

  @Override
  Step open(Actor actor) {
    Step step =
        actor.oneOf(
            () -> set(keeperOf(actor)), () -> await(keeperOf(actor)), () -> close(keeperOf(actor)));
    return () -> Outcome.allowing(this::isNumberTaken, step.take());
  }

  @Override
  void verify(Actor actor) {
    // One that a restore brought back can pass for that of a lost create with the same prefix.
    for (Node node : nodes()) {
      Keeper keeper = authors.get(node.text());
      if (keeper != null
          && keeper.mode == CreateMode.EPHEMERAL_SEQUENTIAL
          && run.wasRestoredSince(keeper.since)
          && !node.path().equals(keeper.node.getActualPath())) {
        sim.operator().delete(node.path());
      }
    }
    run.eventuallyNone(
        "nodes are not in place",
        () ->
            keepers.stream()
                .filter(
                    k ->
                        k.isOpen()
                            && !k.isSettled()
                            && k.node.problem().filter(this::isNumberTaken).isEmpty())
                .toList());
  }

  @Override
  boolean mayRemain(Node node) {
    Keeper keeper = authors.get(node.text());
    return keeper == null
        ? run.hasBeenMeddledWith()
        : !keeper.actor.process.isRunning() || keeper.mayHaveStrays();
  }

  private Keeper keeperOf(Actor actor) {
    return keepers.stream()
        .filter(k -> k.actor == actor && !k.closed)
        .findFirst()
        .orElseGet(() -> start(actor));
  }

  private Keeper start(Actor actor) {
    Keeper keeper = new Keeper(actor);
    keepers.add(keeper);
    if (actor.isOpen()) {
      actor.closeWith(keeper.node::closeAsync);
      keeper.node.start();
    } else {
      keeper.node.closeAsync();
    }
    return keeper;
  }

  private CompletableFuture<?> set(Keeper keeper) {
    String value = keeper.want();
    return keeper
        .actor
        .call("set " + value, keeper.node.setDataAsync(value.getBytes(UTF_8)))
        .thenRun(
            () -> {
              run.check(landed.contains(value), () -> value + " is acknowledged, but did not land");
              keeper.wanted.subList(0, keeper.wanted.indexOf(value)).clear();
            });
  }

  private CompletableFuture<?> await(Keeper keeper) {
    return keeper.actor.call("await", keeper.node.waitForInitialCreateAsync());
  }

  private CompletableFuture<?> close(Keeper keeper) {
    return keeper
        .actor
        .pause()
        .thenCompose(
            rested -> {
              keeper.closed = true;
              return keeper.actor.finish("close", keeper.node.closeAsync());
            });
  }

  /** A copied parent counts anew, and ZooKeeper never gets past the number of a copied child. */
  private boolean isNumberTaken(Throwable error) {
    return Futures.isConflict(error, Reason.NODE_EXISTS) && run.hasSuffered(Fault.RECREATED_NODE);
  }

  private List<Node> nodes() {
    return tree.subtree(PARENT).stream().skip(1).toList();
  }

  private void judge(Commit commit, TreeChange change) {
    String value = change.node().text();
    landed.add(value);
    if (change instanceof TreeChange.Changed set && !commit.isForced()) {
      run.check(
          authors.get(set.before().text()) == authors.get(value) || run.hasBeenMeddledWith(),
          () -> value + " was written over another's " + set.before().text());
    }
  }
}
