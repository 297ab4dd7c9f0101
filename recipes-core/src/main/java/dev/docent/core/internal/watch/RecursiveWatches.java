package dev.docent.core.internal.watch;

import dev.docent.core.RefusedException;
import dev.docent.core.internal.session.Session;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Registration;
import dev.docent.core.recipe.Signal;
import dev.docent.core.recipe.ZPaths;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.zookeeper.Watcher.Event.EventType;
import org.apache.zookeeper.Watcher.WatcherType;

/**
 * A session's persistent recursive watches. Listeners on a path share one, which is removed when
 * the last of them cancels.
 *
 * <p>Before ZooKeeper 3.9 a connection has one kind of watch on a path (ZOOKEEPER-4466): setting or
 * removing a recursive watch ends the one-shot watches there, and setting or removing a data watch
 * ends the recursive one. So the former are armed again, and while a path has a recursive watch,
 * that stands in for its data watch. A children watch does it no harm.
 */
final class RecursiveWatches {
  interface Listener {
    /** A node at or below the root was created, set or deleted. */
    void onEvent(EventType type, String path);

    /** The watch is being set on a new connection, and replays nothing. */
    void onGap();

    /** The server will not set it. Not every watch manager of Apache's can. */
    void onRefused();
  }

  private final Session session;
  private final Consumer<String> rearmOneShots;
  private final Map<String, Signal<Consumer<Listener>>> byRoot = new LinkedHashMap<>();

  RecursiveWatches(Session session, Consumer<String> rearmOneShots) {
    this.session = session;
    this.rearmOneShots = rearmOneShots;
  }

  /** The listener hears of every change that a read sent after this does not show. */
  Registration add(String root, Listener listener) {
    Signal<Consumer<Listener>> listeners = byRoot.computeIfAbsent(root, unused -> new Signal<>());
    boolean first = listeners.isEmpty();
    Registration listening = listeners.each(news -> news.accept(listener));
    if (first) {
      set(root, listeners);
      rearmOneShots.accept(root);
    }
    return () -> {
      listening.cancel();
      if (listeners.isEmpty() && byRoot.remove(root, listeners)) {
        // The only type that names a recursive watch before 3.9.
        session.wire().removeWatch(root, WatcherType.Any);
        rearmOneShots.accept(root);
      }
    };
  }

  boolean isAt(String path) {
    return byRoot.containsKey(path);
  }

  void onConnected() {
    byRoot.forEach(
        (root, listeners) -> {
          set(root, listeners);
          listeners.fire(Listener::onGap);
        });
  }

  void onEvent(EventType type, String path) {
    for (String above = path; !byRoot.isEmpty(); above = ZPaths.parent(above)) {
      Signal<Consumer<Listener>> listeners = byRoot.get(above);
      if (listeners != null) {
        listeners.fire(listener -> listener.onEvent(type, path));
      }
      if (above.equals(ZPaths.ROOT)) {
        return;
      }
    }
  }

  private void set(String root, Signal<Consumer<Listener>> listeners) {
    Futures.on(
        session.wire().watchRecursively(root),
        unused -> {},
        error -> {
          if (error instanceof RefusedException) {
            listeners.fire(Listener::onRefused);
          }
        });
  }
}
