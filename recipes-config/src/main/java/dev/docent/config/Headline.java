package dev.docent.config;

import dev.docent.core.Node;
import dev.docent.core.Transaction;
import dev.docent.core.internal.SharedData;
import dev.docent.core.internal.ZPaths;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.zookeeper.data.Stat;

/**
 * The data of a topic's segment: a copy of its latest message, or nothing if that is large. Every
 * publish sets it, so one read renews a subscriber's watch, counts the messages and brings the
 * last.
 */
final class Headline {
  private static final int MAX_BYTES = 4096;

  private Headline() {}

  /** Sets the headline of each segment that the transaction appends to. */
  static void announce(Transaction steps) {
    Map<String, byte[]> latestByPrefix = new LinkedHashMap<>();
    for (Transaction.Step step : steps.steps()) {
      if (step instanceof Transaction.Create entry && entry.options().mode().isSequential()) {
        latestByPrefix.put(entry.path(), entry.data());
      }
    }
    latestByPrefix.forEach(
        (prefix, message) ->
            steps.set(ZPaths.parent(prefix), message.length <= MAX_BYTES ? message : new byte[0]));
  }

  /** The segment's last entry, with its bytes and its time, if the segment holds a copy. */
  static Optional<Node> in(Node segment, String lastEntry) {
    Stat stat = segment.stat();
    // The zxids differ if anything but a publish last changed the data or the children.
    if (stat.getDataLength() == 0 || stat.getMzxid() != stat.getPzxid()) {
      return Optional.empty();
    }
    Stat ofEntry = new Stat();
    ofEntry.setCtime(stat.getMtime());
    return Optional.of(new Node(lastEntry, SharedData.of(segment), ofEntry));
  }
}
