package dev.docent.core.internal.watch;

import dev.docent.core.internal.session.Call;
import dev.docent.core.internal.session.Session;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;
import org.apache.zookeeper.data.Stat;

/** Follows a subtree with a data watch and a children watch on each node. */
final class OneShotWalk extends Walk {
  private final Queue<Read> urgent = new ArrayDeque<>();

  /** Listings of nodes known to be childless. They only set a watch, so the rest goes first. */
  private final Queue<Read> idle = new ArrayDeque<>();

  OneShotWalk(TreeFollower tree, Session session, Call life) {
    super(tree, session, life);
  }

  @Override
  boolean isRecursive() {
    return false;
  }

  @Override
  void enqueue(Read read) {
    urgent.add(read);
  }

  @Override
  void followChildren(TreeEntry entry, Stat stat, boolean initial) {
    if (stat.getNumChildren() == 0 && entry.children.isEmpty() && !entry.listing.failing) {
      want(entry.listing, false, idle::add);
    } else {
      want(entry.listing, initial, urgent::add);
    }
  }

  @Override
  boolean sendNext() {
    Read read = urgent.isEmpty() && !isLoading() ? idle.poll() : urgent.poll();
    if (read != null && read.isWanted()) {
      send(read);
    }
    return read != null;
  }

  private void send(Read read) {
    Watches.BulkListener renew =
        event -> renew(read.slot, watches.rechecks().isRearming(), urgent::add);
    if (read.isListing()) {
      await(read, watches.childrenIfPresent(read.path(), renew), read::onListing);
    } else if (read.slot.entry == tree.root) {
      await(read, watches.data(read.path(), renew), read::onData);
    } else {
      await(read, watches.dataIfPresent(read.path(), renew), read::onData);
    }
  }

  private static <T> void await(Read read, Watch<T> watch, Consumer<T> handler) {
    read.waiting = watch;
    read.await(watch.result(), handler);
  }
}
