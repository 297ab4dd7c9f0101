package dev.docent.queue;

import com.google.common.collect.Lists;
import com.google.common.primitives.Bytes;
import dev.docent.core.DocentClient;
import dev.docent.core.Node;
import dev.docent.core.Nodes;
import dev.docent.core.recipe.ZPaths;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.zookeeper.data.Stat;

/**
 * A queue's backlog: its counts, its oldest item, who works on what, and what was given up on.
 *
 * @param oldest the item that was put first, of those not yet acknowledged
 * @param searchedAll false if the queue has so many priorities or due times that {@code oldest} is
 *     only the oldest among the first of them
 * @param claims some of the claims, or all
 * @param deadLetters the oldest of those
 */
public record QueueAccount(
    String path,
    QueueStatus status,
    Optional<Item> oldest,
    boolean searchedAll,
    List<Claimant> claims,
    List<DeadLetter> deadLetters) {
  /** The name of the child that makes a node a queue. */
  public static final String HEADER = "docent-queue";

  private static final int MAX_LISTINGS = 64;
  private static final Pattern ITEM = Pattern.compile("item-000000(0\\d{3}|1000)");

  /**
   * An item in the queue.
   *
   * @param data as its codec wrote it
   * @param since when it was put, by the ensemble's clock
   */
  public record Item(byte[] data, Instant since) {}

  /** A consumer that holds one item. */
  public record Claimant(String name, long sessionId, Instant since) {}

  /**
   * Empty if there is no queue at the path. It only reads.
   *
   * @param maxClaims how many claims to read
   * @param maxDead how many dead letters to read
   */
  public static Optional<QueueAccount> of(
      DocentClient client, String path, int maxClaims, int maxDead) throws InterruptedException {
    QueueStatus status = QueueStatus.of(client, path).orElse(null);
    if (status == null) {
      return Optional.empty();
    }
    Deque<String> unsearched =
        new ArrayDeque<>(status.size() == 0 ? List.of() : List.of(path + "/items"));
    Optional<Item> oldest = oldestIn(client.nodes(), unsearched);
    return Optional.of(
        new QueueAccount(
            path,
            status,
            oldest,
            unsearched.isEmpty(),
            status.claimed() == 0 ? List.of() : claimants(client, path, maxClaims),
            status.deadLetters() == 0 || maxDead == 0
                ? List.of()
                : DeadLetters.of(client, path).list(maxDead)));
  }

  /** A lane is in the order of arrival, so only the first item of each is a candidate. */
  private static Optional<Item> oldestIn(Nodes nodes, Deque<String> unsearched)
      throws InterruptedException {
    List<Node> firsts = new ArrayList<>();
    for (int i = 0; i < MAX_LISTINGS && !unsearched.isEmpty(); i++) {
      String parent = unsearched.pop();
      List<String> names = nodes.children(parent);
      Optional<String> first = names.stream().filter(ITEM.asMatchPredicate()).findFirst();
      if (first.isPresent()) {
        nodes.get(parent + "/" + first.get()).ifPresent(firsts::add);
        unsearched.removeIf(other -> other.startsWith(ZPaths.parent(parent) + "/seg-"));
      } else if (!ZPaths.name(parent).startsWith("seg-")) {
        Lists.reverse(names).forEach(name -> unsearched.push(parent + "/" + name));
      }
    }
    return firsts.stream()
        .min(Comparator.comparingLong(node -> node.stat().getCzxid()))
        .map(QueueAccount::item);
  }

  private static Item item(Node node) {
    byte[] stored = node.data();
    int payload = Bytes.indexOf(stored, (byte) '\n') + 1;
    return new Item(Arrays.copyOfRange(stored, payload, stored.length), created(node));
  }

  private static List<Claimant> claimants(DocentClient client, String path, int max)
      throws InterruptedException {
    String parent = claimsOf(client.nodes(), path);
    List<String> claims =
        client.nodes().children(parent).stream()
            .limit(max)
            .map(name -> parent + "/" + name)
            .toList();
    return client
        .recipes()
        .operation("read the claims of " + path, s -> s.getEach(claims))
        .await()
        .stream()
        .flatMap(Optional::stream)
        .map(node -> new Claimant(nameIn(node), node.stat().getEphemeralOwner(), created(node)))
        .toList();
  }

  /** A quota may have driven the claims out to an ancestor. */
  private static String claimsOf(Nodes nodes, String path) throws InterruptedException {
    Stat header = nodes.stat(new QueueTree(path).header()).orElseGet(Stat::new);
    String away = "docent-claims-%x-%x".formatted(header.getCzxid(), header.getCtime());
    String place = path + "/claims";
    for (String below = path;
        !below.equals(ZPaths.ROOT) && nodes.stat(place).isEmpty();
        below = ZPaths.parent(below)) {
      place = ZPaths.child(ZPaths.parent(below), away);
    }
    return place;
  }

  /** A claim ends with a random tag, by which its consumer knows it after a lost reply. */
  private static String nameIn(Node claim) {
    return claim.text().replaceFirst(" [0-9a-f]{10,16}$", "");
  }

  private static Instant created(Node node) {
    return Instant.ofEpochMilli(node.stat().getCtime());
  }
}
