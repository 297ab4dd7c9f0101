package dev.docent.cli.inspect;

import dev.docent.config.ConfigAccount;
import dev.docent.config.TopicAccount;
import dev.docent.core.DocentClient;
import dev.docent.core.LineAccount;
import dev.docent.core.Node;
import dev.docent.core.RefusedException;
import dev.docent.core.recipe.ZPaths;
import dev.docent.lock.SemaphoreAccount;
import dev.docent.membership.GroupAccount;
import dev.docent.queue.QueueAccount;
import dev.docent.shard.ShardAccount;
import dev.docent.sync.SyncAccount;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Works out from a node's children which recipe uses it, and asks that for its account. */
public final class Inspection {
  private static final int DEAD_LETTERS_SHOWN = 10;
  private static final String ADDRESSES = "-address-v1";
  private static final Pattern CURATOR_ITEM = Pattern.compile("queue-.*\\d{10}");

  /** Ephemeral children that make no group: a counter's ticket, and a client's receipts. */
  private static final Pattern NO_MEMBER =
      Pattern.compile(".*/docent-turn-[^/]*|.*/(_docent|docent-claims-[^/]*)/[^/]*");

  private static final List<Kind> KINDS =
      List.of(
          new Kind(
              Set.copyOf(SemaphoreAccount.SIGNS),
              "locks|leases",
              (client, path, max) -> SemaphoreAccount.of(client, path, max).map(LineFindings::of)),
          new Kind(
              Set.of(QueueAccount.HEADER),
              "claims|consumers|producers",
              (client, path, max) ->
                  QueueAccount.of(client, path, max, Math.min(max, DEAD_LETTERS_SHOWN))
                      .map(QueueFindings::of)),
          new Kind(
              Set.of(ShardAccount.SIGN),
              ShardAccount.PARTS,
              (client, path, max) ->
                  ShardAccount.of(client, path).map(a -> ShardFindings.of(a, max))),
          new Kind(
              Set.of(TopicAccount.HEADER),
              "",
              (client, path, max) -> TopicAccount.of(client, path).map(ValueFindings::of)),
          new Kind(
              Set.of(ConfigAccount.HISTORY),
              Pattern.quote(ConfigAccount.HISTORY + "/" + ConfigAccount.SUBSCRIBERS),
              (client, path, max) -> ConfigAccount.of(client, path, max).map(ValueFindings::of)),
          new Kind(
              Set.of("held-v1", "members-v1"),
              "held-v1|line|(waiting|members|leaving)-v1",
              Inspection::sync),
          new Kind(
              Set.of("participants", "transactions"),
              "(participants|transactions)/[^/]+",
              Inspection::sync));

  /** The tree as an inspection first looks at it. A caller that asks often can spare it reads. */
  public interface Source {
    Optional<Node> node(String path) throws InterruptedException;

    /** In order. */
    List<String> children(String path) throws InterruptedException;
  }

  private interface Reader {
    Optional<Finding> read(DocentClient client, String path, int max) throws InterruptedException;
  }

  /**
   * A recipe that has children of fixed names.
   *
   * @param signs one of these is among its children
   * @param part matches, after the recipe's own path, its nodes that look like a lock or a group
   */
  private record Kind(Set<String> signs, Pattern part, Reader reader) {
    Kind(Set<String> signs, String parts, Reader reader) {
      this(signs, Pattern.compile("(/.+|)/(?:" + parts + ")"), reader);
    }
  }

  private final DocentClient client;
  private final Source source;

  public Inspection(DocentClient client, Source source) {
    this.client = client;
    this.source = source;
  }

  /** Reads everything afresh. */
  Inspection(DocentClient client) {
    this(
        client,
        new Source() {
          @Override
          public Optional<Node> node(String path) throws InterruptedException {
            return client.nodes().get(path);
          }

          @Override
          public List<String> children(String path) throws InterruptedException {
            return client.nodes().children(path);
          }
        });
  }

  /** Whether a child of that name suggests a recipe. So does any ephemeral child. */
  public static boolean isSign(String name) {
    return KINDS.stream().anyMatch(kind -> kind.signs.contains(name))
        || name.startsWith("pin-")
        || LineAccount.isContender(name)
        || CURATOR_ITEM.matcher(name).matches();
  }

  /**
   * The recipe that a node is a part of, such as the queue of a line of consumers; else the node.
   */
  public String ownerOf(String path) throws InterruptedException {
    if (path.endsWith(ADDRESSES) && !path.endsWith("/" + ADDRESSES)) {
      return path.substring(0, path.length() - ADDRESSES.length());
    }
    for (Kind kind : KINDS) {
      Matcher part = kind.part.matcher(path);
      if (part.matches()) {
        String owner = part.group(1).isEmpty() ? ZPaths.ROOT : part.group(1);
        if (!owner.equals(path) && mayOwn(kind, owner)) {
          return owner;
        }
      }
    }
    return path;
  }

  /**
   * The recipes at a path, or the one that it is a part of. There can be several, if they ignore
   * each other.
   *
   * @param max how many holders, waiters and the like to read
   */
  public List<Finding> recipesAt(String asked, int max) throws InterruptedException {
    String path = ownerOf(asked);
    List<String> children = source.children(path);
    List<Finding> findings = new ArrayList<>();
    if (children.stream().anyMatch(LineAccount::isContender)) {
      LineAccount.of(client, path, max).forEach(line -> findings.add(LineFindings.of(line)));
    }
    for (Kind kind : KINDS) {
      if (children.stream().anyMatch(kind.signs::contains)) {
        kind.reader.read(client, path, max).ifPresent(findings::add);
      }
    }
    long curatorItems = children.stream().filter(CURATOR_ITEM.asMatchPredicate()).count();
    if (curatorItems > 0) {
      findings.add(QueueFindings.ofCurator(path, curatorItems));
    }
    if (findings.isEmpty()) {
      source
          .node(path)
          .flatMap(SyncAccount::storedIn)
          .ifPresent(account -> findings.add(SyncFindings.of(path, account, max)));
    }
    if (findings.isEmpty() && !children.isEmpty() && !path.equals(ZPaths.ROOT)) {
      group(path, children.get(children.size() - 1), max).ifPresent(findings::add);
    }
    return findings;
  }

  /** Whoever may read a lock need not be able to read its parent. */
  private boolean mayOwn(Kind kind, String owner) throws InterruptedException {
    try {
      return source.children(owner).stream().anyMatch(kind.signs::contains)
          && kind.reader.read(client, owner, 0).isPresent();
    } catch (RefusedException unreadable) {
      return false;
    }
  }

  /** A group, a service or neither, judging by one child so that a large node costs little. */
  private Optional<Finding> group(String path, String child, int max) throws InterruptedException {
    String sampled = ZPaths.child(path, child);
    Node sample = NO_MEMBER.matcher(sampled).matches() ? null : source.node(sampled).orElse(null);
    if (sample != null && sample.text().contains("\"serviceType\"")) {
      return Optional.of(GroupFindings.ofService(GroupAccount.ofService(client, path, max)));
    }
    return sample == null || sample.stat().getEphemeralOwner() == 0
        ? Optional.empty()
        : Optional.of(GroupFindings.ofGroup(GroupAccount.of(client, path, max)));
  }

  private static Optional<Finding> sync(DocentClient client, String path, int max)
      throws InterruptedException {
    return SyncAccount.of(client, path, max).map(account -> SyncFindings.of(path, account, max));
  }
}
