package dev.docent.core.recipe;

import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.zookeeper.Watcher.Event.EventType;

/** A reading whose nodes are watched. They were read one by one. */
public interface Watched extends Seen, Registration {
  /** What happened to one of the nodes. After a reconnect, it is worked out from a fresh read. */
  record Change(String path, EventType type) {}

  /** Whether a node or the connection has. If not, the reading is of one state of the tree. */
  boolean hasChanged();

  /** The first change. Unless it has come, this is a wait for someone else. */
  CompletableFuture<Change> next();

  /** Hears of the first change, without counting as a wait. */
  void onChange(Consumer<Change> listener);
}
