package dev.docent.sync;

import com.google.common.collect.Iterables;
import dev.docent.core.Contender;
import dev.docent.core.DocentClient;
import dev.docent.core.LineAccount;
import dev.docent.core.Node;
import dev.docent.core.Nodes;
import dev.docent.core.recipe.ZPaths;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.zookeeper.data.Stat;

/**
 * What one of this module's recipes is doing at a path. A counter is a plain node, and has none.
 */
public sealed interface SyncAccount {
  /** A {@link DistributedCountDownLatch}, which is open when nothing is left. */
  record Latch(int count, int left) implements SyncAccount {}

  /** A {@link DistributedDoubleBarrier}: who waits for the party to fill, and who has entered. */
  record DoubleBarrier(int waiting, int inside) implements SyncAccount {}

  /** An {@link IdGenerator}, none of whose ids was made of a later transaction than that. */
  record Ids(long lastZxid) implements SyncAccount {}

  /**
   * A pool of {@link WorkerIds}.
   *
   * @param holders the first of them, by their ids
   */
  record Workers(SortedMap<Integer, Contender> holders, int held, int waiting)
      implements SyncAccount {}

  /** Two-phase commit: the ids of the transactions not yet cleared away, and who takes part. */
  record Transactions(List<String> unfinished, List<String> participants) implements SyncAccount {}

  /**
   * Empty if none of them is at the path. It only reads.
   *
   * @param max how many holders or participants to read
   */
  static Optional<SyncAccount> of(DocentClient client, String path, int max)
      throws InterruptedException {
    Nodes nodes = client.nodes();
    Optional<SyncAccount> stored = nodes.get(path).flatMap(SyncAccount::storedIn);
    if (stored.isPresent()) {
      return stored;
    }
    List<String> parts = nodes.children(path);
    if (parts.contains("held-v1")) {
      return Optional.of(workers(client, path, max));
    }
    if (parts.contains("members-v1")) {
      int waiting = countOf(nodes, path, "waiting-v1");
      return Optional.of(
          new DoubleBarrier(waiting, Math.max(0, countOf(nodes, path, "members-v1") - waiting)));
    }
    if (parts.contains("participants") || parts.contains("transactions")) {
      return transactions(nodes, path, max);
    }
    return Optional.empty();
  }

  /** The account of a recipe whose whole state is that node's data. */
  static Optional<SyncAccount> storedIn(Node node) {
    Matcher latch = Pattern.compile("docent-latch 1 (\\d{1,9}) (\\d{1,9})\n").matcher(node.text());
    if (latch.lookingAt()) {
      return Optional.of(
          new Latch(Integer.parseInt(latch.group(1)), Integer.parseInt(latch.group(2))));
    }
    Matcher ids = Pattern.compile("docent-ids 1 (\\d{1,18})\n").matcher(node.text());
    return ids.matches()
        ? Optional.of(new Ids(Math.max(Long.parseLong(ids.group(1)), node.stat().getMzxid())))
        : Optional.empty();
  }

  private static Workers workers(DocentClient client, String path, int max)
      throws InterruptedException {
    String held = ZPaths.child(path, "held-v1");
    SortedMap<Integer, String> paths = new TreeMap<>();
    for (String name : client.nodes().children(held)) {
      if (name.matches("\\d{1,9}-.*")) {
        paths.put(Integer.valueOf(name.substring(0, name.indexOf('-'))), held + "/" + name);
      }
    }
    List<String> first = paths.values().stream().limit(max).toList();
    Iterator<Integer> ids = paths.keySet().iterator();
    SortedMap<Integer, Contender> holders = new TreeMap<>();
    for (Optional<Node> found :
        client.recipes().operation("inspect " + path, s -> s.getEach(first)).await()) {
      int id = ids.next();
      found.ifPresent(node -> holders.put(id, new Contender(node, true, false)));
    }
    return new Workers(holders, paths.size(), countOf(client.nodes(), path, "line"));
  }

  /** The folders' names are common words, so this goes by a transaction, or else a participant. */
  private static Optional<SyncAccount> transactions(Nodes nodes, String path, int max)
      throws InterruptedException {
    String open = ZPaths.child(path, "transactions");
    String named = ZPaths.child(path, "participants");
    List<String> ids = nodes.children(open);
    List<String> names = nodes.children(named);
    Optional<SyncAccount> account = Optional.of(new Transactions(ids, names));
    Optional<Node> first = ids.isEmpty() ? Optional.empty() : nodes.get(open + "/" + ids.get(0));
    if (first.isPresent()) {
      return account.filter(ours -> first.get().text().startsWith("docent-transaction "));
    }
    for (String name : Iterables.limit(names, Math.max(1, max))) {
      if (nodes.children(named + "/" + name).stream().anyMatch(LineAccount::isContender)) {
        return account;
      }
    }
    return Optional.empty();
  }

  private static int countOf(Nodes nodes, String path, String part) throws InterruptedException {
    return nodes.stat(ZPaths.child(path, part)).map(Stat::getNumChildren).orElse(0);
  }
}
