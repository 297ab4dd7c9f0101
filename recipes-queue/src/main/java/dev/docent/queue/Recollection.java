package dev.docent.queue;

import static java.util.Objects.requireNonNull;

import dev.docent.core.Node;
import dev.docent.core.recipe.Connection;
import dev.docent.core.recipe.Listing;
import dev.docent.core.recipe.NodeId;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.ZPaths;
import dev.docent.core.recipe.parts.LogSegment;
import dev.docent.queue.LaneReader.Children;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/**
 * What a consumer's surveys have learnt on one connection, so that the next costs the same however
 * many lanes there are and however many items others hold. Each survey starts with a <i>glance</i>:
 * one request for the {@link Census}, which shows what is still true, and for the lanes and
 * segments that the last one met.
 */
final class Recollection {
  /** Fewer barren lanes and segments than this fit a glance, and are not worth skipping. */
  private static final int WORTH_SKIPPING = 16;

  /** A lane is listed again once about one in so many of its remembered children has gone. */
  private static final int NAMES_PER_STALE_ONE = 64;

  /**
   * What one survey found.
   *
   * @param met the lanes and segments that it read
   * @param clear the segments in which no item had come back
   * @param barren the lanes and segments that had nothing, each with when it next may have
   */
  record Findings(List<String> met, Set<String> clear, Map<String, Long> barren) {
    Findings() {
      this(new ArrayList<>(), new HashSet<>(), new HashMap<>());
    }
  }

  final Connection readOn;
  private final Map<String, Children> listings = new HashMap<>();
  private final Set<String> clear = new HashSet<>();
  private final NavigableMap<String, Long> barren = new TreeMap<>();
  private List<String> met = List.of();
  private @Nullable Census census;

  Recollection(Connection readOn) {
    this.readOn = readOn;
  }

  /** That of the last glance. */
  Census census() {
    return requireNonNull(census);
  }

  CompletableFuture<Void> glance(Header queue, LaneReader reader) {
    listings.forEach(reader::assume);
    reader.hasListed(queue.tree().items());
    reader.closeWith(Query.data(met).and(Query.data(Census.paths(queue))));
    return reader.fetch().thenRun(() -> update(Census.of(queue, reader), reader));
  }

  /** Before this time, nothing is available at or below that path. */
  long barrenUntil(String path) {
    return barren.getOrDefault(path, 0L);
  }

  /** Whether no item of the segment had come back by that census. */
  boolean isClear(LogSegment segment, Census latest) {
    return latest.nothingEverCameBack()
        || (clear.contains(segment.path()) && latest.nothingCameBackSince(census()));
  }

  void keep(Findings found, LaneReader reader) {
    found.met.forEach(barren::remove);
    barren.putAll(found.barren);
    if (barren.size() < WORTH_SKIPPING) {
      barren.clear();
    }
    clear.retainAll(barren.keySet());
    clear.addAll(found.clear);
    met = found.met.stream().filter(p -> !barren.containsKey(p)).limit(LaneReader.AT_ONCE).toList();
    listings.clear();
    for (String path : met) {
      if (!QueueTree.isSegment(path)) {
        reader.children(path).ifPresent(names -> listings.put(path, names));
      }
    }
  }

  private void update(Census now, LaneReader reader) {
    Optional<List<String>> arrivals = Optional.ofNullable(census).flatMap(now::arrivalsSince);
    if (census == null || !now.nothingCameBackSince(census)) {
      clear.clear();
    }
    census = now;
    if (arrivals.isEmpty()) {
      reader.expect(barren.size());
      barren.clear();
    } else if (isMostlyLitter()) {
      barren.values().removeIf(due -> due == Survey.CLAIMED);
    }
    arrivals.ifPresent(lanes -> lanes.forEach(this::onArrival));
    listings.forEach(
        (lane, known) -> {
          boolean explained = arrivals.filter(lanes -> !lanes.contains(lane)).isPresent();
          Optional<Stat> stat = reader.node(lane).map(Node::stat);
          if (stat.filter(found -> willDo(known, found, explained)).isPresent()) {
            reader.assume(lane, new Children(known.names(), stat.get()));
          } else {
            reader.forget(lane);
          }
        });
  }

  /** What was skipped for its claims has emptied since, and only a visit deletes it. */
  private boolean isMostlyLitter() {
    long claimed =
        barren.entrySet().stream()
            .filter(
                entry -> entry.getValue() == Survey.CLAIMED && QueueTree.isSegment(entry.getKey()))
            .count();
    return claimed > 2L * census().claimCount();
  }

  private void onArrival(String lane) {
    LaneReader.below(barren, lane).keySet().removeIf(path -> ZPaths.parent(path).equals(lane));
    String top = census().queue().tree().items();
    for (String path = lane; !path.equals(top); path = ZPaths.parent(path)) {
      barren.remove(path);
      Children siblings = listings.get(ZPaths.parent(path));
      if (siblings != null) {
        siblings.names().add(ZPaths.name(path));
      }
    }
  }

  /**
   * Whether a listing has all of the lane's children, and few that have gone.
   *
   * @param explained whether the {@link Arrivals} name every child that it can have gained
   */
  private static boolean willDo(Children known, Stat now, boolean explained) {
    int created = Listing.everCreated(now);
    boolean gainedNone =
        created == Listing.everCreated(known.stat()) && created < Integer.MAX_VALUE;
    int names = known.names().size();
    return NodeId.same(now, known.stat())
        && (gainedNone || explained)
        && names - now.getNumChildren() <= 2 + names / NAMES_PER_STALE_ONE;
  }
}
