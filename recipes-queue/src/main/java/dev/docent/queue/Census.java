package dev.docent.queue;

import dev.docent.core.Node;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Listing;
import dev.docent.core.recipe.NodeId;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.data.Stat;

/**
 * A queue's counts and the stat of its claims' parent, from one moment. An item can only come back
 * when a claim ends unacknowledged, and these tell whether one has, with no listing.
 */
record Census(Header queue, Tally.Reading counts, Stat claims) {
  static List<String> paths(Header queue) {
    List<String> paths = new ArrayList<>(Tally.paths(queue.tree()));
    paths.add(queue.claims());
    return paths;
  }

  /**
   * One of these changes whenever an item becomes available, other than by falling due. Dead
   * letters are requeued one by one.
   */
  static List<Query> alarms(Header queue) {
    List<Query> alarms = new ArrayList<>(List.of(Query.children(queue.claims())));
    Tally.ADDED.nodes(queue.tree()).forEach(node -> alarms.add(Query.data(node)));
    alarms.add(Query.data(Tally.UNBURIED.node(queue.tree(), 1)));
    return alarms;
  }

  /** Throws a conflict if the nodes are no longer that queue's. */
  static Census of(Header queue, List<Optional<Node>> nodes) {
    Tally.Reading counts = new Tally.Reading(nodes.subList(0, nodes.size() - 1));
    queue.checkIs(counts.header());
    int missing = nodes.indexOf(Optional.<Node>empty());
    if (missing >= 0) {
      throw Header.notWhole(queue.tree(), paths(queue).get(missing));
    }
    return new Census(queue, counts, nodes.get(nodes.size() - 1).orElseThrow().stat());
  }

  static Census of(Header queue, LaneReader reader) {
    return of(queue, paths(queue).stream().map(reader::node).toList());
  }

  int claimCount() {
    return claims.getNumChildren();
  }

  /** Whether the claims' parent has had half of the children that ZooKeeper can count. */
  boolean isDueForRenewal() {
    return claims.getCversion() < 0;
  }

  boolean countsClaims() {
    return Listing.everCreated(claims) < Integer.MAX_VALUE;
  }

  boolean nothingEverCameBack() {
    return queue.node().version() == 0 && countsClaims() && unacknowledged() == 0;
  }

  boolean nothingCameBackSince(Census earlier) {
    return NodeId.State.same(queue.node().stat(), earlier.queue.node().stat())
        && countsClaims()
        && unacknowledged() == earlier.unacknowledged();
  }

  /** The only lanes in which an item may have become available since, if that is known. */
  Optional<List<String>> arrivalsSince(Census earlier) {
    return Arrivals.of(counts)
        .since(earlier.counts.count(Tally.ADDED))
        .filter(lanes -> nothingCameBackSince(earlier))
        .map(lanes -> lanes.stream().map(queue.tree().items()::concat).toList());
  }

  /**
   * Writes off what an operator deleted. For a queue in which no item was found after this census.
   * Nothing is changed if an item has arrived, or could have moved out of sight, since.
   */
  CompletableFuture<Void> correctToEmpty(Scope scope) {
    int excess = counts.excess();
    if (excess == 0 || claimCount() > 0 || !countsClaims()) {
      return Futures.done();
    }
    Node header = queue.node();
    // Setting the header keeps anyone from comparing a later census with an earlier one.
    Transaction steps =
        counts.unchanged(Tally.values()).set(header.path(), header.data(), header.version());
    (excess > 0 ? Tally.REMOVED : Tally.ADDED)
        .raise(queue.tree(), steps, Math.min(Math.abs(excess), Tally.MAX_CORRECTION));
    return scope
        .stat(queue.claims())
        .thenCompose(
            now ->
                now.equals(Optional.of(claims))
                    ? Futures.discard(scope.send(steps))
                    : Futures.done())
        .exceptionally(error -> null);
  }

  /** Twice the number of claims that ended otherwise, and of requeued letters. It may wrap. */
  private int unacknowledged() {
    int removedByClaim = counts.count(Tally.REMOVED) - counts.count(Tally.UNBURIED);
    return claims.getCversion() - claimCount() - 2 * removedByClaim;
  }
}
