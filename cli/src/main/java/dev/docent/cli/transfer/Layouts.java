package dev.docent.cli.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.docent.cli.transfer.BulkReader.Found;
import dev.docent.config.ConfigAccount;
import dev.docent.config.TopicAccount;
import dev.docent.core.LineAccount;
import dev.docent.core.Node;
import dev.docent.core.recipe.Listing;
import dev.docent.queue.QueueAccount;
import dev.docent.sync.SyncAccount;
import java.util.List;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.zookeeper.data.ACL;

/**
 * What recipes keep outside their nodes' data, where a plain copy would lose it: versions, the
 * counters of sequential children, and zxids. The layouts are those in docs/recipes.
 */
final class Layouts {
  /** A queue's item: the groups are the queue's path, and whether it is a dead letter. */
  static final Pattern QUEUE_ITEM =
      Pattern.compile(
          "(.*)/(?:items(?:/p-\\d{4}|/at-\\d{14})*|(dead))/seg-\\d{10}-\\w+/item-000000(?:0\\d{3}|1000)");

  private static final Pattern NUMBERED = Pattern.compile(".*\\d{10}");
  private static final Pattern PASSING = Pattern.compile("_c_.*-lease-\\d+|docent-turn-.*");
  private static final Pattern IDS = Pattern.compile("docent-ids 1 (\\d{1,18})\n");
  private static final int LONGEST_IDS = 32;

  private Layouts() {}

  /** The node as it must be written for its recipe to work elsewhere. */
  static Stored portable(String relative, Found found, List<ACL> acl) {
    Node node = found.node();
    byte[] data = node.data();
    int version = 0;
    if (found.children().contains(ConfigAccount.HISTORY)) {
      version = node.version();
    } else if (node.version() != 0 && QUEUE_ITEM.matcher(node.path()).matches()) {
      // An item that was ever rewritten has all its attempts in its data.
      version = 1;
    } else if (node.name().equals(QueueAccount.HEADER) && node.text().startsWith("2 ")) {
      // Claims that a quota drove out of the queue come home.
      data[0] = '1';
    } else if (lastZxidOfIds(data).isPresent()
        && SyncAccount.storedIn(node).orElseThrow() instanceof SyncAccount.Ids ids) {
      data = ("docent-ids 1 " + ids.lastZxid() + "\n").getBytes(UTF_8);
    }
    boolean sequential =
        !node.name().equals(ConfigAccount.HISTORY)
            && found.children().stream().anyMatch(Layouts::isSequential);
    return new Stored(
        relative, data, acl, version, sequential ? Listing.everCreated(node.stat()) : 0);
  }

  /** For an id generator's data: a zxid above which its ids are new. */
  static OptionalLong lastZxidOfIds(byte[] data) {
    Matcher line = IDS.matcher(data.length > LONGEST_IDS ? "" : new String(data, UTF_8));
    return line.matches() ? OptionalLong.of(Long.parseLong(line.group(1))) : OptionalLong.empty();
  }

  /** Until it has its header, nobody can use a queue, so an import writes that last. */
  static boolean isHeader(String path) {
    return path.endsWith("/" + QueueAccount.HEADER) || path.endsWith("/" + TopicAccount.HEADER);
  }

  private static boolean isSequential(String name) {
    return NUMBERED.matcher(name).matches()
        && !LineAccount.isContender(name)
        && !PASSING.matcher(name).matches();
  }
}
