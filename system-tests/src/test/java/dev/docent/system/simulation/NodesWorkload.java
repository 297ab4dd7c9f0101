package dev.docent.system.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.docent.core.AsyncNodes;
import dev.docent.core.ConflictException;
import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.Transaction;
import dev.docent.core.TreeChange;
import dev.docent.simulation.Commit;
import dev.docent.simulation.SimulatedClient;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Actors write plain nodes, singly and in crowds. Each write lands at most once, as its call says
 * and in the order of its client's calls. Reads never go back, and see everything after a sync.
 */
final class NodesWorkload extends Workload {
  private static final String NODE = "/n/x";
  private static final NodeOptions WITH_PARENTS = NodeOptions.persistent().withParents();

  private record Call(SimulatedClient client, int number, long time) {}

  private final Writes writes = new Writes(run);
  private final Fact<Optional<Node>> node = new Fact<>(run, NODE, () -> tree.get(NODE));
  private final Map<String, Call> calls = new HashMap<>();
  private final Map<SimulatedClient, Call> lastLanded = new HashMap<>();
  private final Map<String, String> landedAt = new HashMap<>();
  private final Set<String> created = new HashSet<>();

  NodesWorkload(Run run) {
    super(run);
    tree.onCommit(this::onCommit);
  }

  @Override
  Step open(Actor actor) {
    Step write =
        actor.oneOf(
            () -> write(actor, "set", (nodes, data) -> nodes.set(NODE, data)),
            () -> write(actor, "create", (nodes, data) -> nodes.create(NODE, data, WITH_PARENTS)),
            () -> createSequential(actor),
            () -> createOrSet(actor),
            () -> write(actor, "commit", (nodes, data) -> nodes.commit(replacement(data))),
            () -> write(actor, "set if unchanged", (n, data) -> n.set(NODE, data, version())));
    Consumer<Optional<Node>> neverGoesBack = node.inOrder();
    return actor.oneOf(
        write,
        () -> crowd(write),
        () -> actor.call("get", nodes(actor).get(NODE)).thenAccept(neverGoesBack),
        () -> syncAndRead(actor));
  }

  @Override
  void prepare(Actor actor) {
    sim.await(actor.client.asyncNodes().create(NODE, new byte[0], WITH_PARENTS));
  }

  @Override
  boolean mayRemain(Node node) {
    return node.path().startsWith("/n");
  }

  /** Beyond 32 in flight, writes share transactions. */
  private CompletableFuture<?> crowd(Step step) {
    int size = random.nextInt(12) == 0 ? 40 : 3;
    return CompletableFuture.allOf(
        Stream.generate(step::take).limit(size).toArray(CompletableFuture<?>[]::new));
  }

  private CompletableFuture<?> createSequential(Actor actor) {
    long began = run.now();
    return write(
        actor,
        "create sequential",
        (nodes, data) -> {
          CompletableFuture<String> named = nodes.create("/n/s-", data, WITH_PARENTS.sequential());
          named.thenAccept(
              path ->
                  run.check(
                      path.equals(landedAt.get(new String(data, UTF_8)))
                          || run.wasRestoredSince(began),
                      () -> actor + " was told " + path + ", which is not its node"));
          return named;
        });
  }

  /** It never meets a conflict, and says truly which of the two it did. */
  private CompletableFuture<?> createOrSet(Actor actor) {
    long began = run.now();
    String path = "/n/p/" + random.nextInt(4);
    return write(
        actor,
        "create or set",
        (nodes, data) -> {
          CompletableFuture<Boolean> call = nodes.createOrSet(path, data);
          call.whenComplete(
              (made, error) ->
                  run.check(
                      error != null
                          ? !(Outcome.cause(error) instanceof ConflictException)
                          : made == created.contains(new String(data, UTF_8))
                              || run.wasRestoredSince(began),
                      () -> actor + " was told " + made + " or " + error + " of " + path));
          return call;
        });
  }

  /** Reads share requests, and each must still get the latest state of its own node. */
  private CompletableFuture<?> syncAndRead(Actor actor) {
    Step missing =
        () ->
            actor
                .call("get what is missing", nodes(actor).get("/n/missing"))
                .thenAccept(found -> run.check(found.isEmpty(), () -> actor + " read " + found));
    Consumer<Optional<Node>> isLatest = node.duringCall();
    Step present = () -> actor.call("get", nodes(actor).get(NODE)).thenAccept(isLatest);
    return actor
        .call("sync", nodes(actor).sync())
        .thenCompose(synced -> crowd(actor.oneOf(missing, present)));
  }

  private CompletableFuture<?> write(
      Actor actor, String what, BiFunction<AsyncNodes, byte[], CompletableFuture<?>> call) {
    String value = actor.newValue();
    calls.put(value, new Call(actor.process, run.nextNumber(), run.now()));
    CompletableFuture<?> made = call.apply(nodes(actor), value.getBytes(UTF_8));
    return Outcome.allowing(
        ConflictException.class, writes.track(value, actor.call(what + " " + value, made)));
  }

  private Transaction replacement(byte[] data) {
    return new Transaction().delete(NODE).create(NODE, data);
  }

  private int version() {
    return node.now().map(Node::version).orElse(0);
  }

  private AsyncNodes nodes(Actor actor) {
    AsyncNodes nodes = actor.client.asyncNodes();
    return random.nextInt(4) == 0 ? nodes.within(actor.timeout()) : nodes;
  }

  private void onCommit(Commit commit) {
    for (TreeChange change : commit.changes()) {
      String value = change.node().text();
      Call call = calls.get(value);
      if (call != null && !commit.isForced() && !(change instanceof TreeChange.Removed)) {
        writes.landed(value);
        landedAt.put(value, change.node().path());
        if (change instanceof TreeChange.Added) {
          created.add(value);
        }
        Call before = lastLanded.put(call.client, call);
        run.check(
            before == null || before.number < call.number || run.wasRestoredSince(call.time),
            () -> "the write of " + value + " was overtaken by a later one of " + call.client);
      }
    }
  }
}
