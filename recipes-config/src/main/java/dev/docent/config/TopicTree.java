package dev.docent.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.collect.Lists;
import dev.docent.config.TopicPosition.Landmark;
import dev.docent.core.ConflictException;
import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.OutcomeUnknownException;
import dev.docent.core.RefusedException;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Connection;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Listing;
import dev.docent.core.recipe.NodeId;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.ZPaths;
import dev.docent.core.recipe.parts.LogSegment;
import dev.docent.core.recipe.parts.SegmentedLog;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.zookeeper.data.Stat;

/** Where a topic keeps what. This is stored data, described in docs/recipes/topics.md. */
record TopicTree(String path) {
  static final int SEGMENT_SIZE = 100;
  static final int DEFAULT_RETENTION = 10_000;

  private static final Pattern HEADER = Pattern.compile("1 (\\d{1,9})");

  /**
   * @param id that of the log's node, so that one listing gives segments and id together
   */
  record Header(NodeId id, int retention) {}

  String header() {
    return ZPaths.child(path, TopicAccount.HEADER);
  }

  SegmentedLog log() {
    return new SegmentedLog(ZPaths.child(path, "messages"), SEGMENT_SIZE, "");
  }

  static byte[] headerWith(int retention) {
    return ("1 " + retention).getBytes(UTF_8);
  }

  /** Refuses a layout that this version does not know. */
  int retentionIn(Node header) {
    Optional<Integer> retention = parse(header);
    if (retention.isEmpty()) {
      throw new RefusedException(
          "The topic at %s has the layout \"%.40s\", which this version cannot read. Upgrade Docent."
              .formatted(path, header.text()));
    }
    return retention.get();
  }

  static Optional<Integer> parse(Node header) {
    return Optional.of(HEADER.matcher(header.text()))
        .filter(Matcher::matches)
        .map(parts -> Integer.valueOf(parts.group(1)));
  }

  /** The topic as the leader has it, or later. */
  CompletableFuture<Optional<Header>> read(Scope scope) {
    scope.sync();
    return parts(scope).thenApply(this::headerOf);
  }

  /** Creates whatever is missing of the topic. */
  CompletableFuture<Header> open(Scope scope) {
    return parts(scope)
        .thenCompose(
            parts ->
                headerOf(parts)
                    .map(CompletableFuture::completedFuture)
                    .orElseGet(() -> create(scope, parts).thenCompose(unused -> open(scope))));
  }

  /**
   * Deletes the segments that lie wholly before that topic's retention, and none of a successor's.
   *
   * @param on where the end was read. Behind the next, a restore may have made old segments the
   *     newest
   */
  CompletableFuture<?> trim(Scope scope, Connection on, Header topic, long end) {
    long firstKept = (end - topic.retention) / SEGMENT_SIZE;
    if (firstKept <= 0) {
      return Futures.done();
    }
    return scope
        .children(log().path())
        .thenApply(listing -> listing.filter(found -> NodeId.of(found.stat()).equals(topic.id)))
        .thenApply(listing -> log().segmentsIn(Listing.namesOf(listing)))
        .thenApply(all -> all.stream().filter(segment -> segment.number() < firstKept).toList())
        .thenCompose(
            old ->
                Futures.forEach(
                    Lists.partition(old, 16),
                    some -> Futures.all(some.stream().map(s -> delete(scope, on, s)).toList())));
  }

  /** The position of the next message, with the last one as its landmark. */
  CompletableFuture<TopicPosition> end(Scope scope) {
    return log()
        .tail(scope)
        .thenCompose(
            tail -> {
              long id = tail.logId().czxid();
              LogSegment newest = tail.segment();
              return newest == null
                  ? completedFuture(new TopicPosition(id, 0))
                  : scope
                      .stat(newest.entry(tail.used()))
                      .thenApply(last -> last.map(Stat::getCtime))
                      .thenApply(time -> TopicPosition.of(id, tail.position() - 1, time).next());
            });
  }

  /**
   * Whether a restore or a rebuild has undone messages before a position of this topic.
   *
   * @param segments the topic's, oldest first
   */
  static CompletableFuture<Boolean> hasLostPlace(
      Scope scope, List<LogSegment> segments, TopicPosition position) {
    Optional<Landmark> landmark = position.landmark();
    long known = landmark.map(Landmark::offset).orElse(position.offset() - 1);
    if (known < 0) {
      return completedFuture(false);
    }
    Optional<LogSegment> reaching =
        segments.stream().filter(s -> s.position(s.size()) >= known).findFirst();
    if (reaching.isEmpty() || reaching.get().position(1) > known) {
      return completedFuture(reaching.isEmpty());
    }
    LogSegment segment = reaching.get();
    int index = (int) (known - segment.position(1)) + 1;
    // A message or segment that is merely missing was deleted, which is noticed as any gap is.
    return scope
        .stat(segment.path())
        .thenCombine(
            scope.stat(segment.entry(index)),
            (head, message) ->
                head.filter(stat -> segment.appended(stat) < index).isPresent()
                    || message
                        .flatMap(stat -> landmark.filter(mark -> mark.millis() != stat.getCtime()))
                        .isPresent());
  }

  private CompletableFuture<List<Optional<Node>>> parts(Scope scope) {
    return scope.getEach(List.of(header(), log().path()));
  }

  private Optional<Header> headerOf(List<Optional<Node>> parts) {
    return parts
        .get(0)
        .map(this::retentionIn)
        .flatMap(retention -> parts.get(1).map(log -> new Header(NodeId.of(log), retention)));
  }

  private CompletableFuture<Void> create(Scope scope, List<Optional<Node>> parts) {
    Transaction steps = new Transaction();
    if (parts.get(0).isEmpty()) {
      steps.create(header(), headerWith(DEFAULT_RETENTION));
    }
    if (parts.get(1).isEmpty()) {
      steps.create(log().path(), new byte[0]);
    }
    return scope
        .ensure(path, new byte[0], NodeOptions.persistent().withParents())
        .thenCompose(unused -> unlessRaced(scope.tidy(steps)));
  }

  private static CompletableFuture<Void> delete(Scope scope, Connection on, LogSegment segment) {
    return scope
        .children(segment.path())
        .thenCompose(
            listing -> {
              Transaction steps = new Transaction();
              Listing.namesOf(listing).forEach(name -> steps.delete(segment.path() + "/" + name));
              return on.isCurrent()
                  ? unlessRaced(scope.send(steps.delete(segment.path())))
                  : Futures.done();
            });
  }

  /** Another publisher, or our own unanswered attempt, has done it. If not, the next look shows. */
  private static CompletableFuture<Void> unlessRaced(CompletableFuture<?> write) {
    return Futures.recover(
        Futures.recover(Futures.discard(write), ConflictException.class, raced -> Futures.done()),
        OutcomeUnknownException.class,
        lost -> Futures.done());
  }
}
