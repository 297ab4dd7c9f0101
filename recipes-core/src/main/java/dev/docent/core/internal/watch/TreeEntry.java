package dev.docent.core.internal.watch;

import dev.docent.core.Node;
import dev.docent.core.recipe.NodeId;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/** One node of a followed subtree. */
final class TreeEntry {
  /** The node's data or its children. It has a read for as long as it is followed. */
  static final class Slot {
    final TreeEntry entry;
    Walk.@Nullable Read read;

    /** Whether its latest answer was an error. */
    boolean failing;

    private Slot(TreeEntry entry) {
      this.entry = entry;
    }

    void clear() {
      if (read != null) {
        read.cancel();
      }
    }
  }

  final @Nullable TreeEntry parent;
  final String path;

  /** How many levels below it are followed. */
  final int depth;

  final Slot data = new Slot(this);
  final Slot listing = new Slot(this);
  Map<String, TreeEntry> children = Map.of();

  /** Null until it has been read. */
  @Nullable Node node;

  private @Nullable Stat listed;
  private int childEvents;

  TreeEntry(@Nullable TreeEntry parent, String path, int depth) {
    this.parent = parent;
    this.path = path;
    this.depth = depth;
  }

  /** Visits it and its descendants, parents first. */
  void forAll(Consumer<TreeEntry> action) {
    action.accept(this);
    children.values().forEach(child -> child.forAll(action));
  }

  /** Its children are those that it had with that stat; with null, they are in doubt. */
  void onListed(@Nullable Stat stat) {
    listed = stat;
    childEvents = 0;
  }

  /** Whether that child is not followed, and a listing that would show it is still to come. */
  boolean isYetToFind(String name) {
    TreeEntry child = children.get(name);
    return listed == null && (child == null || child.data.read == null);
  }

  void onChildCreatedOrDeleted() {
    childEvents++;
  }

  /** Each creation and deletion adds one to the {@code cversion}, so a missing event shows. */
  boolean hasHeardOfAllChildren(Stat now) {
    return listed != null
        && NodeId.same(listed, now)
        && listed.getCversion() + childEvents == now.getCversion();
  }
}
