package dev.docent.system.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.Transaction;
import dev.docent.core.TreeChange;
import dev.docent.shard.Shard;
import dev.docent.shard.ShardOwner;
import dev.docent.simulation.Commit;
import dev.docent.simulation.CommittedTree;
import dev.docent.simulation.Fault;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/**
 * The rules of shards, against the committed tree. No two valid leases are on one shard, tokens
 * rise, a grant brings the stored checkpoint, a write lands only while its member's node lists its
 * lease, and a parting checkpoint lands with the release. A lease whose node the operator took is
 * excused, as a mutex's is.
 */
final class ShardLedger {
  private static final String FLEET = ShardWorkload.PATH + "/fleet";
  private static final String CHECKPOINTS = ShardWorkload.PATH + "/checkpoints/";

  private record Token(int shard, long token) {
    static Token of(Shard shard) {
      return new Token(shard.number(), shard.token());
    }
  }

  private record Held(Actor actor, Shard shard, long session, long joinedAt) {}

  private final Run run;
  private final CommittedTree tree;
  private final Writes writes;
  private final IdentityHashMap<Shard, Held> grants = new IdentityHashMap<>();
  private final List<Held> valid = new ArrayList<>();
  private final Set<Long> robbedSessions = new HashSet<>();
  private final Map<Integer, Long> lastTokens = new HashMap<>();
  private final Map<String, Held> writers = new HashMap<>();
  private final Map<String, Held> partings = new TreeMap<>();
  private final Set<Token> everListed = new HashSet<>();
  private List<Token> listed = List.of();
  private long lastWrite;

  ShardLedger(Run run) {
    this.run = run;
    tree = run.sim.tree();
    writes = new Writes(run);
    tree.onCommit(this::onCommit);
    run.sim.always("shards' leases are truthful", this::areTruthful);
  }

  void granted(Actor actor, Shard shard, long joinedAt) {
    Held held = new Held(actor, shard, actor.client.sessionId(), joinedAt);
    grants.put(shard, held);
    valid.add(held);
    if (!isExcused(held)) {
      Long last = lastTokens.put(shard.number(), shard.token());
      run.check(last == null || last < shard.token(), () -> shard + " follows token " + last);
      String stored = tree.get(CHECKPOINTS + shard.number()).map(Node::text).orElse("");
      String given = shard.checkpoint().map(data -> new String(data, UTF_8)).orElse("");
      run.check(
          given.equals(stored) || run.hasBeenMeddledWith(),
          () -> "%s came with checkpoint %s, not %s".formatted(shard, given, stored));
    }
  }

  CompletableFuture<?> save(Actor actor, Shard shard) {
    String value = newValue(shard);
    return writes.track(
        value, actor.call("save " + value, shard.saveCheckpointAsync(value.getBytes(UTF_8))));
  }

  void saveUnawaited(Shard shard) {
    shard.saveCheckpointAsync(newValue(shard).getBytes(UTF_8));
  }

  CompletableFuture<?> writeUnder(Actor actor, Shard shard) {
    String value = newValue(shard);
    NodeOptions options = NodeOptions.persistent().withParents();
    Transaction write =
        new Transaction().create(Holders.FENCED + "/" + value, value.getBytes(UTF_8), options);
    return writes.track(value, actor.call("write " + value, shard.commitAsync(write)));
  }

  byte[] parting(Shard shard) {
    String value = newValue(shard);
    partings.put(value, grants.get(shard));
    return value.getBytes(UTF_8);
  }

  /** The handler was told that it may not have been stored. */
  void excuseParting(Shard shard) {
    partings.values().removeIf(held -> held.shard.equals(shard));
  }

  void checkPartingCheckpoints() {
    partings.forEach(
        (value, held) ->
            run.check(
                !held.actor.process.isRunning(),
                () -> "the parting checkpoint " + value + " was lost without a word"));
  }

  void checkWasTrue(ShardOwner owner) {
    run.check(
        everListed.contains(new Token(owner.shard(), owner.token())),
        () -> owner + " was never true");
  }

  boolean isQuietFor(Duration time) {
    return run.now() - lastWrite >= time.toNanos();
  }

  private String newValue(Shard shard) {
    Held held = grants.get(shard);
    String value = held.actor.newValue();
    writers.put(value, held);
    return value;
  }

  private boolean isExcused(Held held) {
    return robbedSessions.contains(held.session) || run.wasRestoredSince(held.joinedAt);
  }

  private boolean areTruthful() {
    valid.removeIf(held -> !held.shard.isValid());
    for (int i = 0; i < valid.size(); i++) {
      Held held = valid.get(i);
      if (isExcused(held)) {
        continue;
      }
      run.check(
          listed.contains(Token.of(held.shard)), () -> held.shard + " is valid, but unlisted");
      for (Held rival : valid.subList(0, i)) {
        run.check(
            rival.shard.number() != held.shard.number() || isExcused(rival),
            () -> "%s and %s both hold %s".formatted(rival.actor, held.actor, held.shard));
      }
    }
    return true;
  }

  private void onCommit(Commit commit) {
    List<Token> before = listed;
    if (commit.changes().stream().anyMatch(c -> c.node().path().startsWith(ShardWorkload.PATH))) {
      lastWrite = run.now();
      listed = readListed();
      everListed.addAll(listed);
    }
    if (commit.cause() == Commit.Cause.RESTORE) {
      lastTokens.clear();
    }
    for (TreeChange change : commit.changes()) {
      Node node = change.node();
      boolean removed = change instanceof TreeChange.Removed;
      if (commit.isForced() && removed && node.path().startsWith(FLEET + "/")) {
        robbedSessions.add(node.stat().getEphemeralOwner());
      } else if (!commit.isForced() && !removed && writers.containsKey(node.text())) {
        onWrite(node.text(), before);
      }
    }
  }

  private void onWrite(String value, List<Token> before) {
    writes.landed(value);
    Held writer = writers.get(value);
    Token token = Token.of(writer.shard);
    // ZooKeeper checks a node by name, so no guard can tell a copy from the original.
    boolean lookAlike = isExcused(writer) && run.hasSuffered(Fault.RECREATED_NODE);
    run.check(before.contains(token) || lookAlike, () -> value + " landed without " + writer.shard);
    if (partings.remove(value) != null) {
      run.check(!listed.contains(token), () -> value + " landed without its release");
    }
  }

  private List<Token> readListed() {
    List<Token> tokens = new ArrayList<>();
    for (Node member : tree.subtree(FLEET)) {
      for (String line : member.text().lines().filter(l -> l.startsWith("held ")).toList()) {
        List<String> words = Splitter.on(' ').splitToList(line);
        long token = Long.parseLong(words.get(1));
        for (String range : Splitter.on(',').split(words.get(2))) {
          int first = Integer.parseInt(range.replaceFirst("-.*", ""));
          int last = Integer.parseInt(range.replaceFirst(".*-", ""));
          for (int shard = first; shard <= last; shard++) {
            tokens.add(new Token(shard, token == 0 ? member.stat().getMzxid() : token));
          }
        }
      }
    }
    return tokens;
  }
}
