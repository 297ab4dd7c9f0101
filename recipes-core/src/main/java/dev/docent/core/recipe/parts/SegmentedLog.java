package dev.docent.core.recipe.parts;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import dev.docent.core.ConflictException;
import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.RefusedException;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Committed;
import dev.docent.core.recipe.Connection;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.NodeId;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.ZPaths;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An append-only sequence of persistent nodes, cut into {@link LogSegment segments} so that no
 * listing grows with it. Queues and topics are made of these.
 *
 * <p>The log's own node names its newest segment. Opening the next one sets that node at an
 * expected version, so one writer wins and a deleted segment never comes back.
 *
 * @param segmentData what a segment holds when it is opened
 */
public record SegmentedLog(String path, int segmentSize, String segmentData) {
  /** The most that one entry's payload may weigh. */
  public static final int MAX_PAYLOAD_BYTES = 256 * 1024;

  static final byte[] NO_DATA = {};
  static final NodeOptions WITH_PARENTS = NodeOptions.persistent().withParents();
  private static final NodeOptions ENTRY = NodeOptions.persistent().sequential();

  /**
   * Where the next entry goes, as far as is known. Others may have moved on, and then an append
   * fails with a conflict.
   *
   * @param logId of the log's node; zeros if that was missing
   * @param version of the log's node; null if that is missing
   * @param segment the newest, which may have been deleted; null if there never was one
   * @param used at most as many entries as that segment has had
   * @param missingParents those that are known to be missing, outermost first
   */
  public record Tail(
      SegmentedLog log,
      NodeId logId,
      @Nullable Integer version,
      @Nullable LogSegment segment,
      int used,
      List<String> missingParents) {
    /** The position of the next entry. */
    public long position() {
      return segment == null ? 0 : segment.position(used + 1);
    }

    boolean hasRoom() {
      return used < log.segmentSize;
    }

    /**
     * Adds the step that must come before the first {@link #append} of a transaction. If the log
     * was made anew, another writer may have opened a segment before this one was full.
     */
    void checkIsNewest(Transaction steps) {
      if (version != null) {
        steps.check(log.path, version);
      }
    }

    /** Adds the steps that append the entries, the last entry last, and returns the tail after. */
    Tail append(Transaction steps, List<byte[]> entries, RandomGenerator random) {
      Tail tail = this;
      for (byte[] entry : entries) {
        LogSegment open = tail.segment;
        if (open == null || !tail.hasRoom()) {
          long number = open == null ? 0 : open.number() + 1;
          open = LogSegment.fresh(log, number, random);
          tail = tail.open(steps, open);
        }
        steps.create(open.entryPrefix(), entry, ENTRY);
        tail = new Tail(log, logId, tail.version, open, tail.used + 1, List.of());
      }
      return tail;
    }

    /** This tail, corrected by the log that it landed in and the name of its last entry. */
    Tail endingAt(NodeId landedIn, Optional<String> entry) {
      return new Tail(
          log, landedIn, version, segment, entry.map(LogSegment::numberOf).orElse(used), List.of());
    }

    private Tail open(Transaction steps, LogSegment next) {
      byte[] name = ZPaths.name(next.path()).getBytes(UTF_8);
      if (version == null) {
        // Created, then set: however a log's node was made, its version gives the next number.
        steps.create(log.path, NO_DATA, WITH_PARENTS);
      }
      int expected = version == null ? 0 : version;
      steps
          .set(log.path, name, expected)
          .create(next.path(), log.segmentData.getBytes(UTF_8))
          .create(next.stopper(), NO_DATA);
      return new Tail(log, logId, expected + 1, next, 0, List.of());
    }
  }

  /** Refuses a payload that is too large. Safe on any thread. */
  public static byte[] checkedPayload(String owner, byte[] payload) {
    if (payload.length > MAX_PAYLOAD_BYTES) {
      throw new RefusedException(
          "%d bytes are too large for %s, whose limit is %d. Store them elsewhere and send a reference."
              .formatted(payload.length, owner, MAX_PAYLOAD_BYTES));
    }
    return payload;
  }

  public Optional<LogSegment> segment(String name) {
    return LogSegment.parse(this, name);
  }

  /** The segments among the log's children, oldest first. */
  public List<LogSegment> segmentsIn(List<String> names) {
    return names.stream().sorted().flatMap(name -> segment(name).stream()).toList();
  }

  public CompletableFuture<Tail> tail(Scope scope) {
    return tails(scope, List.of(this)).thenApply(tails -> tails.get(0));
  }

  /**
   * The tails of any number of logs, in two round trips. It looks for the parents that they do not
   * all share, since a transaction fails once for each that it finds missing.
   */
  static CompletableFuture<List<Tail>> tails(Scope scope, List<SegmentedLog> logs) {
    Set<String> paths = new LinkedHashSet<>();
    logs.forEach(log -> paths.addAll(log.parents()));
    paths.removeIf(parent -> logs.stream().allMatch(log -> ZPaths.isWithin(log.path, parent)));
    logs.forEach(log -> paths.add(log.path));
    Map<String, Optional<Node>> nodes = new HashMap<>();
    return readInto(nodes, scope, List.copyOf(paths))
        .thenApply(unused -> logs.stream().flatMap(log -> log.newestIn(nodes).stream()))
        .thenCompose(newest -> readInto(nodes, scope, newest.map(LogSegment::path).toList()))
        .thenApply(unused -> logs.stream().map(log -> log.tailIn(nodes)).toList());
  }

  /**
   * Commits the given steps and appends an entry in one transaction, on that connection. A conflict
   * is one of the given steps, or the connection's. For a stream of entries use a {@link
   * LogAppender}.
   */
  public CompletableFuture<Committed> append(
      Scope scope, Connection on, Transaction alongside, byte[] entry) {
    return Futures.retry(
        () ->
            tail(scope)
                .thenCompose(
                    tail -> {
                      Transaction steps = new Transaction().addAll(alongside);
                      tail.checkIsNewest(steps);
                      tail.append(steps, List.of(entry), scope.recipes().random());
                      return scope.commitOwn(steps, on);
                    }),
        error -> error instanceof ConflictException raced && raced.step() >= alongside.size());
  }

  private static CompletableFuture<Void> readInto(
      Map<String, Optional<Node>> nodes, Scope scope, List<String> paths) {
    return scope
        .getEach(paths)
        .thenAccept(found -> Streams.forEachPair(paths.stream(), found.stream(), nodes::put));
  }

  private List<String> parents() {
    return Lists.reverse(
        Stream.iterate(ZPaths.parent(path), above -> !above.equals(ZPaths.ROOT), ZPaths::parent)
            .toList());
  }

  private Optional<LogSegment> newestIn(Map<String, Optional<Node>> nodes) {
    return requireNonNull(nodes.get(path)).flatMap(node -> segment(node.text()));
  }

  private Tail tailIn(Map<String, Optional<Node>> nodes) {
    Node node = requireNonNull(nodes.get(path)).orElse(null);
    if (node == null) {
      List<String> missing =
          parents().stream().filter(parent -> Optional.empty().equals(nodes.get(parent))).toList();
      return new Tail(this, new NodeId(0, 0), null, null, 0, missing);
    }
    LogSegment newest = newestIn(nodes).orElse(null);
    int used =
        newest == null
            ? 0
            : requireNonNull(nodes.get(newest.path()))
                .map(found -> newest.appended(found.stat()))
                .orElse(segmentSize);
    return new Tail(this, NodeId.of(node), node.version(), newest, used, List.of());
  }
}
