package dev.docent.lock;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.Contender;
import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Grant;
import dev.docent.core.recipe.Held;
import dev.docent.core.recipe.Layout;
import dev.docent.core.recipe.Line;
import dev.docent.core.recipe.Listing;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.Seen;
import dev.docent.core.recipe.ZPaths;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/**
 * A semaphore in Curator's layout: a mutex as its gate, and a node for each permit in use. A waiter
 * claims permits only while it holds the gate, so waiters are served in order and only the first
 * watches the permits. On the loop.
 */
final class PermitPool {
  static final String PERMITS = "leases";
  static final String MARKER = "lease-";
  private static final NodeOptions PERMIT = NodeOptions.ephemeral().withContainerParents();

  final Limit limit;
  final Line gate;
  final String permits;
  final Query count;
  private final String kind;
  private final byte[] description;
  private boolean gateWasBusy;

  PermitPool(String path, Limit limit, String kind, String description) {
    this.limit = limit;
    this.gate = new Line(ZPaths.child(path, "locks"), Layout.MUTEX, kind + "-gate");
    this.permits = ZPaths.child(path, PERMITS);
    this.count = Query.data(limit.path()).and(Query.children(permits)).ifPresent();
    this.kind = kind;
    this.description = description.getBytes(UTF_8);
  }

  CompletableFuture<Grant> take(Scope scope, int wanted) {
    return limit
        .admit(scope, wanted)
        .thenCompose(v -> scope.attempt(s -> s.hasTime() ? queueUp(s, wanted) : pass(s, wanted)));
  }

  private CompletableFuture<Grant> queueUp(Scope s, int wanted) {
    // If its time is up before it has waited, it starts again as a request that waits for nobody.
    s.insteadOfGivingUp(s::restart);
    CompletableFuture<Grant> entered = s.line(gate, GateNames.labelFor(wanted), false, description);
    CompletableFuture<Seen> behind = gateWasBusy ? null : s.read(count);
    return entered.thenCompose(
        turn -> {
          gateWasBusy = turn.hadToWait();
          // Replies come in order, so a reading still unanswered at the grant shows what followed.
          if (behind == null || behind.isDone()) {
            return awaitRoom(s, turn, wanted);
          }
          return behind.thenCompose(
              seen ->
                  hasRoom(seen, wanted, 0)
                      ? claim(s, turn, seen, wanted)
                      : awaitRoom(s, turn, wanted));
        });
  }

  private CompletableFuture<Grant> awaitRoom(Scope scope, Grant turn, int wanted) {
    return scope.attempt(
        s ->
            s.until(count, seen -> hasRoom(seen, wanted, 0))
                .thenCompose(seen -> claim(s, turn, seen, wanted)));
  }

  /**
   * Waits for nobody: it claims from its place at the gate if the free permits cover everyone ahead
   * as well. Those then lose nothing, and those behind count either its place or its permits.
   */
  private CompletableFuture<Grant> pass(Scope s, int wanted) {
    Query withLine = count.and(Query.children(gate.path()));
    return s.enter(gate, GateNames.labelFor(wanted), description, withLine)
        .thenCompose(
            own -> {
              long promised =
                  gate.layout().order(own.seen().children(gate.path())).stream()
                      .filter(own.place()::isBlockedBy)
                      .mapToLong(ahead -> GateNames.wantedBy(ahead.name()))
                      .sum();
              return hasRoom(own.seen(), wanted, promised)
                  ? claim(s, own.node(), own.seen(), wanted)
                  : s.giveUp();
            });
  }

  /** Also true if the limit must be stored first. */
  private boolean hasRoom(Seen seen, int wanted, long promised) {
    return limit.isMissing(seen)
        || inUse(seen).size() + promised + wanted <= limit.admitting(seen, wanted);
  }

  /** Exchanges a node at the gate for permits, under the limit that was seen. */
  private CompletableFuture<Grant> claim(Scope s, Held atGate, Seen seen, int wanted) {
    if (limit.isMissing(seen)) {
      return limit.store(s).thenCompose(stored -> s.restart());
    }
    Transaction steps = new Transaction();
    for (int i = 0; i < wanted; i++) {
      String name =
          i == 0
              ? GateNames.firstPermitOf(ZPaths.name(atGate.path()))
              : Layout.tag(s.recipes().newId()) + MARKER + Layout.numberOf(atGate.path());
      steps.create(ZPaths.child(permits, name), description, PERMIT);
    }
    return (seen.node(limit.path()).isPresent()
            ? s.claim(kind, steps, seen.versionOnly(limit.path()), atGate.handOver())
            : s.claim(kind, steps, atGate.handOver()))
        .thenApply(s::keep);
  }

  CompletableFuture<Integer> limit(Scope s) {
    return limit.readLatest(s, Query.data(limit.path())).thenApply(limit::in);
  }

  CompletableFuture<Integer> available(Scope s) {
    return limit
        .readLatest(s, count)
        .thenApply(seen -> Math.max(0, limit.in(seen) - inUse(seen).size()));
  }

  CompletableFuture<List<Contender>> holders(Scope s) {
    return s.read(count.latest()).thenCompose(seen -> holders(s, seen, Integer.MAX_VALUE));
  }

  /** Oldest first. It reads more than {@code max} only if one of them may be a waiter's. */
  CompletableFuture<List<Contender>> holders(Scope s, Seen seen, int max) {
    List<String> names = inUse(seen);
    int allowed = limit.peek(seen);
    return s.getEach(
            names.stream()
                .sorted(Comparator.comparing(name -> name.substring(name.lastIndexOf(MARKER))))
                .limit(names.size() <= allowed ? max : names.size())
                .map(name -> ZPaths.child(permits, name))
                .toList())
        .thenApply(PermitPool::byToken)
        .thenCompose(all -> all.size() <= allowed ? completedFuture(all) : withoutWaiter(s, all));
  }

  /** The front of the line at the gate. */
  CompletableFuture<List<Contender>> atGate(Scope s, List<String> names, int max) {
    return gate.describe(s, gate.layout().order(names).stream().limit(max).toList());
  }

  /** Curator creates its permit first, and then keeps the gate while that is beyond the limit. */
  private CompletableFuture<List<Contender>> withoutWaiter(Scope s, List<Contender> all) {
    Contender newest = all.get(all.size() - 1);
    Predicate<Contender> itsGate =
        first -> first.sessionId() == newest.sessionId() && first.token() < newest.token();
    return s.children(gate.path())
        .thenCompose(line -> atGate(s, Listing.namesOf(line), 1))
        .thenApply(
            front -> front.stream().anyMatch(itsGate) ? all.subList(0, all.size() - 1) : all);
  }

  private static List<Contender> byToken(List<Optional<Node>> nodes) {
    return nodes.stream()
        .flatMap(Optional::stream)
        .map(node -> new Contender(node, true, true))
        .sorted(Comparator.comparingLong(Contender::token))
        .toList();
  }

  List<String> inUse(Seen seen) {
    return seen.children(permits).stream().filter(name -> name.contains(MARKER)).toList();
  }
}
