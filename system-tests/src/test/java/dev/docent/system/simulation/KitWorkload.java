package dev.docent.system.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.ConflictException;
import dev.docent.core.LeaseLostException;
import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.Transaction;
import dev.docent.core.TreeChange;
import dev.docent.core.UnavailableException;
import dev.docent.core.recipe.Body;
import dev.docent.core.recipe.Connection;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Grant;
import dev.docent.core.recipe.Guard;
import dev.docent.core.recipe.Held;
import dev.docent.core.recipe.Layout;
import dev.docent.core.recipe.Line;
import dev.docent.core.recipe.NodeId;
import dev.docent.core.recipe.Pinned;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.Seen;
import dev.docent.core.recipe.ZPaths;
import dev.docent.simulation.Commit;
import dev.docent.simulation.Fault;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.data.Stat;

/**
 * Actors run bodies on the kit itself, with any mix of guards. Unlike a recipe's, these dawdle
 * between their steps, so that faults fall there. Each rule of a scope is checked where it applies.
 */
final class KitWorkload extends Workload {
  private static final String NODE = "/k/node";
  private static final String CLAIMS = "/k/claims/";
  private static final Line LINE = new Line("/k/line", Layout.MUTEX, "kit");
  private static final Query NODE_AND_PINS = Query.data(NODE).and(Query.children(NODE));

  /** What a body knew when it wrote. */
  private record Basis(Call call, Stat read, List<String> held, boolean onItsConnection) {}

  private final Map<String, Basis> byValue = new HashMap<>();
  private final Set<String> metLookAlike = new HashSet<>();

  KitWorkload(Run run) {
    super(run);
    tree.onCommit(this::onCommit);
    if (random.nextBoolean()) {
      sim.operator().aimAt(random.nextBoolean() ? NODE::equals : path -> path.contains("lock-"));
    }
  }

  @Override
  Step open(Actor actor) {
    return actor.oneOf(
        () -> new Call(actor).make(),
        () -> new Call(actor).make(),
        () -> awaitChange(actor),
        () -> writeOnOwnTerms(actor),
        () -> stayOnOneConnection(actor),
        () -> cancelAtTheLastMoment(actor));
  }

  @Override
  boolean mayRemain(Node node) {
    return NODE.startsWith(node.path());
  }

  /** Reads the node, perhaps in line or behind a pin, and then sets it or claims on that basis. */
  private final class Call {
    final Actor actor;
    final long began = run.now();
    final boolean queues = random.nextBoolean();
    final boolean pins = random.nextBoolean();
    final boolean claims = random.nextInt(3) == 0;
    Optional<Grant> turn = Optional.empty();
    boolean landed;

    Call(Actor actor) {
      this.actor = actor;
    }

    CompletableFuture<?> make() {
      return Outcome.allowing(
          error -> error instanceof ConflictException || error instanceof LeaseLostException,
          actor
              .call("write", start(actor, this::queue))
              .whenComplete((done, error) -> checkError(Outcome.cause(error))));
    }

    /** Only a link that is too slow for a lease may end a call that has written nothing. */
    void checkError(Throwable error) {
      boolean isStale =
          error instanceof ConflictException
              || error instanceof LeaseLostException
              || (error instanceof UnavailableException && !queues && !claims);
      run.check(!isStale || landed, () -> actor + " did not start again after " + error);
    }

    CompletableFuture<Void> queue(Scope s) {
      if (!queues) {
        return s.attempt(this::read);
      }
      return s.line(LINE, "", false, new byte[0])
          .thenCompose(
              granted -> {
                turn = Optional.of(granted);
                granted.onEnd(how -> turn = turn.filter(present -> present != granted));
                return s.attempt(this::read);
              });
    }

    CompletableFuture<Void> read(Scope s) {
      return pins
          ? s.pin(NODE, "pin-", NODE_AND_PINS)
              .thenCompose(pinned -> onRead(s, pinned.seen(), Optional.of(pinned)))
          : s.read(NODE_AND_PINS).thenCompose(seen -> onRead(s, seen, Optional.empty()));
    }

    CompletableFuture<Void> onRead(Scope s, Seen seen, Optional<Pinned> pinned) {
      if (seen.node(NODE).isEmpty()) {
        return s.ensure(NODE, new byte[0], NodeOptions.persistent().withParents())
            .thenCompose(created -> s.restart());
      }
      Optional<String> pin = pinned.flatMap(Pinned::pin).map(Held::path);
      run.check(
          pin.map(ZPaths::name).map(seen.children(NODE)::contains).orElse(true)
              || run.hasBeenMeddledWith(),
          () -> actor + " read ahead of its pin");
      perhaps(Fault.RECREATED_NODE, () -> sim.operator().recreate(NODE, false));
      return s.connection()
          .thenCompose(
              readOn ->
                  dawdle(actor, s)
                      .thenCompose(
                          v -> {
                            Guard node = pinned.isPresent() ? pinned.get() : seen.versionOnly(NODE);
                            return write(s, seen.stat(NODE).orElseThrow(), readOn, node, pin);
                          }));
    }

    CompletableFuture<Void> write(
        Scope s, Stat read, Connection readOn, Guard node, Optional<String> pin) {
      if (s.isOver()) {
        return Futures.done();
      }
      run.check(!queues || turn.isPresent(), () -> actor + " went on without its turn");
      List<Guard> guards = new ArrayList<>(List.of(node));
      List<String> held = new ArrayList<>(pin.stream().toList());
      turn.ifPresent(grant -> guards.add(random.nextBoolean() ? grant : grant.handOver()));
      turn.ifPresent(grant -> held.add(grant.path()));
      String value = actor.newValue();
      byValue.put(value, new Basis(this, read, held, readOn.isCurrent()));
      Guard[] given = guards.toArray(Guard[]::new);
      held.forEach(path -> perhaps(Fault.DELETED_NODE, () -> sim.operator().delete(path)));
      return claims ? claim(s, value, given) : set(s, value, given);
    }

    CompletableFuture<Void> claim(Scope s, String value, Guard[] given) {
      return s.claim("kit", claimOf(value), given)
          .thenRun(
              () ->
                  run.check(
                      !metLookAlike.contains(value), () -> value + " was granted on a look-alike"));
    }

    /** Going on after the write tempts the scope to start again, as does a guard that it spent. */
    CompletableFuture<Void> set(Scope s, String value, Guard[] given) {
      return s.commit(new Transaction().set(NODE, value.getBytes(UTF_8)), given)
          .thenCompose(
              committed -> {
                run.check(
                    committed.stat(0).isEmpty() || !metLookAlike.contains(value),
                    () -> value + " overwrote a look-alike, and did not say so");
                return switch (random.nextInt(3)) {
                  case 0 -> dawdle(actor, s);
                  case 1 -> Futures.discard(s.commit(new Transaction(), given));
                  default -> Futures.done();
                };
              });
    }
  }

  /** Terms that hold on one connection, and are confirmed on the next whenever they are asked. */
  private static final class Terms implements Grant.Terms {
    Connection seenOn;

    @Override
    public Transaction guard() {
      return new Transaction().check(ZPaths.ROOT);
    }

    @Override
    public boolean isConfirmed() {
      return seenOn.isCurrent();
    }

    @Override
    public CompletableFuture<Boolean> confirm(Scope s) {
      return s.connection().thenAccept(present -> seenOn = present).thenApply(v -> true);
    }

    @Override
    public CompletableFuture<?> giveBack(Scope s, Grant.Ending how) {
      return Futures.done();
    }
  }

  private CompletableFuture<?> writeOnOwnTerms(Actor actor) {
    Terms terms = new Terms();
    Body<Void> body =
        s ->
            terms
                .confirm(s)
                .thenCompose(v -> s.whenLeasesLast())
                .thenCompose(
                    v -> {
                      Grant grant = s.grantFor(Duration.ZERO, "kit", NODE, 1, terms);
                      s.onEnd(grant::release);
                      return dawdle(actor, s)
                          .thenCompose(rested -> writeUnder(actor, s, grant, terms));
                    });
    return Outcome.allowing(
        LeaseLostException.class, actor.call("write on own terms", start(actor, body)));
  }

  private CompletableFuture<Void> writeUnder(Actor actor, Scope s, Grant grant, Terms terms) {
    Connection stale = terms.isConfirmed() ? null : terms.seenOn;
    boolean claims = random.nextBoolean();
    CompletableFuture<?> write =
        claims
            ? s.claim("kit", claimOf(actor.newValue()), grant)
            : s.commit(new Transaction().check(ZPaths.ROOT), grant);
    boolean lost = random.nextInt(4) == 0;
    if (lost) {
      grant.lose("the workload says so");
    }
    return write.thenRun(
        () -> {
          run.check(!terms.seenOn.equals(stale), () -> actor + " wrote on unconfirmed terms");
          run.check(!(claims && lost), () -> actor + " carried on from a grant that was lost");
        });
  }

  private static Transaction claimOf(String value) {
    NodeOptions options = NodeOptions.ephemeral().withContainerParents();
    return new Transaction().create(CLAIMS + value, value.getBytes(UTF_8), options);
  }

  private CompletableFuture<?> awaitChange(Actor actor) {
    Optional<Node> before = tree.get(NODE);
    Body<Seen> wait =
        s ->
            s.until(
                NODE_AND_PINS,
                seen -> {
                  run.check(
                      seen.node(NODE)
                          .map(node -> NodeId.State.of(node.stat()))
                          .equals(
                              seen.listing(NODE).map(listing -> NodeId.State.of(listing.stat()))),
                      () -> actor + " saw two states at once");
                  return !seen.node(NODE).map(Node::text).equals(before.map(Node::text));
                });
    return actor.call(
        "wait",
        actor
            .client
            .recipes()
            .operation("wait", wait)
            .optionalWithin(moment())
            .async(Optional::isPresent));
  }

  private CompletableFuture<?> stayOnOneConnection(Actor actor) {
    Body<Void> stay =
        s ->
            s.connection()
                .thenCompose(
                    first ->
                        s.pause(moment())
                            .thenCompose(v -> s.connection())
                            .thenRun(
                                () -> run.check(first.isCurrent(), () -> actor + " reconnected")));
    return actor.call("stay", start(actor, s -> s.attemptUnbroken(stay)));
  }

  /** What the body kept must be released, or the line stops and its node is left. */
  private CompletableFuture<?> cancelAtTheLastMoment(Actor actor) {
    CompletableFuture<Grant> kept = new CompletableFuture<>();
    CompletableFuture<Boolean> call =
        start(
            actor,
            s -> s.line(LINE, "", false, new byte[0]).thenApply(s::keep).thenApply(kept::complete));
    kept.thenRun(() -> call.cancel(false));
    return actor.finish("cancel", call.handle((result, error) -> true));
  }

  private static <T> CompletableFuture<T> start(Actor actor, Body<T> body) {
    return actor.client.recipes().operation("run a body", body).withoutDeadline().async();
  }

  /** Rests, and perhaps goes on to a request, which must be in the same session. */
  private CompletableFuture<Void> dawdle(Actor actor, Scope s) {
    perhaps(Fault.CLOSED_SESSION, () -> sim.operator().closeSession(actor.process));
    perhaps(Fault.LOST_REPLY, () -> actor.process.cutOff(sim.roundTrip()));
    return s.connection()
        .thenCompose(
            before ->
                s.pause(moment())
                    .thenCompose(
                        v -> random.nextBoolean() ? s.connection() : completedFuture(before))
                    .thenAccept(
                        after ->
                            run.check(
                                after.sessionId() == before.sessionId(),
                                () -> "a scope slipped into the next session")));
  }

  /** Has a fault that this seed draws from strike again, now that it would matter. */
  private void perhaps(Fault fault, Runnable strike) {
    if (run.isFaulty() && run.hasSuffered(fault) && random.nextInt(4) == 0) {
      strike.run();
    }
  }

  private Duration moment() {
    return run.isFaulty() ? run.sabotage.deadline() : Duration.ZERO;
  }

  private void onCommit(Commit commit) {
    for (TreeChange change : commit.changes()) {
      String value = change.node().text();
      Basis basis = byValue.get(value);
      if (basis == null || commit.isForced()) {
        continue;
      }
      if (change instanceof TreeChange.Changed set) {
        run.check(
            !basis.call.landed || run.wasRestoredSince(basis.call.began),
            () -> "the call that wrote " + value + " had written already");
        basis.call.landed = true;
        checkGuards(value, basis, set.before().stat(), commit);
      } else if (change instanceof TreeChange.Added) {
        checkGuards(value, basis, tree.get(NODE).orElseThrow().stat(), commit);
      }
    }
  }

  private void checkGuards(String value, Basis basis, Stat met, Commit commit) {
    run.check(met.getVersion() == basis.read.getVersion(), () -> value + " met another version");
    run.check(basis.onItsConnection, () -> value + " left on another connection than its read");
    for (String path : basis.held) {
      run.check(
          tree.get(path).isPresent()
              || commit.changes().stream().anyMatch(change -> change.node().path().equals(path)),
          () -> value + " landed without " + path);
    }
    if (!NodeId.same(met, basis.read)) {
      metLookAlike.add(value);
    }
  }
}
