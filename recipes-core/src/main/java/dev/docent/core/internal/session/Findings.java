package dev.docent.core.internal.session;

import dev.docent.core.Node;
import dev.docent.core.internal.session.Pipeline.Reply;
import dev.docent.core.internal.settings.Settings;
import dev.docent.core.recipe.Listing;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.OpResult.ErrorResult;
import org.apache.zookeeper.OpResult.GetChildrenResult;
import org.apache.zookeeper.OpResult.GetDataResult;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/** Decodes what reads found, and tells those who keep books of it. */
record Findings(Settings settings, Ephemerals ephemerals, LargeValues large, SmallNodes small) {
  private static final byte[] NO_DATA = {};

  Wire.State state(
      Reply<?> reply, List<String> paths, List<String> parents, List<OpResult> answers) {
    List<Optional<Node>> nodes = new ArrayList<>(paths.size());
    for (String path : paths) {
      if (nodes.size() == answers.size()) {
        throw large.refusal(path);
      }
      Optional<Node> found = node(path, answers.get(nodes.size()));
      found.ifPresent(node -> reply.read(node.stat().getDataLength()));
      nodes.add(found);
    }
    List<Optional<Listing>> listings = new ArrayList<>(parents.size());
    for (String parent : parents) {
      // A node that could be read can be listed.
      OpResult answer = answers.get(paths.size() + listings.size());
      Optional<Listing> listing =
          nodes
              .get(paths.indexOf(parent))
              .map(node -> listing(reply, ((GetChildrenResult) answer).getChildren(), node.stat()));
      listings.add(Listings.withinLimit(parent, listing, settings.zooKeeper().maxReplyBytes()));
    }
    return new Wire.State(nodes, listings);
  }

  Optional<Node> node(String path, OpResult answer) {
    return answer instanceof GetDataResult read
        ? node(path, Code.OK.intValue(), read.getData(), read.getStat())
        : node(path, ((ErrorResult) answer).getErr(), null, null);
  }

  Optional<Node> node(String path, int rc, byte @Nullable [] data, @Nullable Stat stat) {
    Optional<Node> found = Optional.empty();
    if (rc != Code.OK.intValue()) {
      checkMissing(path, rc);
    } else if (stat == null) {
      throw large.refusal(path);
    } else {
      found = Optional.of(new Node(path, Objects.requireNonNullElse(data, NO_DATA), stat));
    }
    ephemerals.onRead(path, found);
    return found;
  }

  /** For a read of the kind that could be shared next time. */
  Optional<Node> sized(String path, Optional<Node> found) {
    small.data.note(path, found.isEmpty() ? 0 : found.get().stat().getDataLength());
    return found;
  }

  List<String> names(String path, OpResult answer) {
    if (answer instanceof GetChildrenResult listed) {
      return names(path, Listings.withoutKeeper(listed.getChildren()));
    }
    checkMissing(path, ((ErrorResult) answer).getErr());
    return List.of();
  }

  List<String> names(String path, List<String> names) {
    small.listings.note(path, Listings.weigh(names));
    Listings.checkLimit(path, names, settings.zooKeeper().maxReplyBytes());
    return names;
  }

  static Listing listing(Reply<?> reply, List<String> names, Stat stat) {
    reply.read(Listings.weigh(names));
    return new Listing(Listings.withoutKeeper(names), stat);
  }

  private static void checkMissing(String path, int rc) {
    if (rc != Code.NONODE.intValue()) {
      throw Replies.errorOf(Code.get(rc), path, 0, false);
    }
  }
}
