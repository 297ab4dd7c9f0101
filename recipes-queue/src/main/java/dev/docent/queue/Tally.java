package dev.docent.queue;

import dev.docent.core.Node;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.Scope;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A count that any number of writers raise without contention: it is the versions of three nodes,
 * worth 1, 10 and 100 each. It wraps as versions do, which leaves differences exact.
 */
enum Tally {
  ADDED,
  REMOVED,
  BURIED,
  UNBURIED;

  /** The most by which one transaction corrects a count. */
  static final int MAX_CORRECTION = 100_000;

  private static final List<Tally> ALL = List.of(values());
  private static final int[] WORTH = {100, 10, 1};
  private static final byte[] NO_DATA = {};

  private final String prefix = "/" + name().toLowerCase(Locale.ROOT) + "-";

  /**
   * All four counts at one moment. A queue that does not exist has none of anything.
   *
   * @param nodes those at {@link #paths}
   */
  record Reading(List<Optional<Node>> nodes) {
    /** Tells which queue was counted. */
    Optional<Node> header() {
      return nodes.get(nodes.size() - 1);
    }

    /** The parent of the counts, which holds the {@link Arrivals}. */
    Optional<Node> parent() {
      return nodes.get(nodes.size() - 2);
    }

    boolean wasSetByLastPut(Node node) {
      Stream<Node> added = of(ADDED).stream().flatMap(Optional::stream);
      return added.mapToLong(n -> n.stat().getMzxid()).max().orElse(0) == node.stat().getMzxid();
    }

    /** What takes up room: items in any state, dead letters included. */
    long stored() {
      return Math.max(0, count(ADDED) - count(REMOVED));
    }

    long dead() {
      return Math.max(0, count(BURIED) - count(UNBURIED));
    }

    long size() {
      return Math.max(0, excess());
    }

    /** The size, which is below zero if a version has skipped -1 as it wrapped. */
    int excess() {
      return count(ADDED) - count(REMOVED) - count(BURIED) + count(UNBURIED);
    }

    /** Steps that fail if one of those counts has moved since. */
    Transaction unchanged(Tally... tallies) {
      Transaction steps = new Transaction();
      for (Tally tally : tallies) {
        of(tally).forEach(node -> node.ifPresent(n -> steps.check(n.path(), n.version())));
      }
      return steps;
    }

    int count(Tally tally) {
      int count = 0;
      for (int i = 0; i < WORTH.length; i++) {
        count += WORTH[i] * of(tally).get(i).map(Node::version).orElse(0);
      }
      return count;
    }

    private List<Optional<Node>> of(Tally tally) {
      int first = ALL.indexOf(tally) * WORTH.length;
      return nodes.subList(first, first + WORTH.length);
    }
  }

  static List<String> allNodes(QueueTree tree) {
    return ALL.stream().flatMap(tally -> tally.nodes(tree).stream()).toList();
  }

  static List<String> paths(QueueTree tree) {
    return Stream.concat(allNodes(tree).stream(), Stream.of(tree.counts(), tree.header())).toList();
  }

  /** Reads the counts as they are on the leader, or later. */
  static CompletableFuture<Reading> read(Scope scope, QueueTree tree) {
    List<String> paths = paths(tree);
    return scope
        .read(Query.data(paths).synced())
        .thenApply(seen -> new Reading(paths.stream().map(seen::node).toList()));
  }

  List<String> nodes(QueueTree tree) {
    return IntStream.of(WORTH).mapToObj(worth -> node(tree, worth)).toList();
  }

  /** Adds the steps that raise this count, and returns the transaction. */
  Transaction raise(QueueTree tree, Transaction steps, int by) {
    int left = by;
    for (int worth : WORTH) {
      for (; left >= worth; left -= worth) {
        steps.set(node(tree, worth), NO_DATA);
      }
    }
    return steps;
  }

  String node(QueueTree tree, int worth) {
    return tree.counts() + prefix + worth;
  }
}
