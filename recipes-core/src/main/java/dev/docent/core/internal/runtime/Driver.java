package dev.docent.core.internal.runtime;

import java.time.Duration;
import java.util.List;
import org.apache.zookeeper.AddWatchMode;
import org.apache.zookeeper.AsyncCallback.ACLCallback;
import org.apache.zookeeper.AsyncCallback.Children2Callback;
import org.apache.zookeeper.AsyncCallback.Create2Callback;
import org.apache.zookeeper.AsyncCallback.DataCallback;
import org.apache.zookeeper.AsyncCallback.EphemeralsCallback;
import org.apache.zookeeper.AsyncCallback.MultiCallback;
import org.apache.zookeeper.AsyncCallback.StatCallback;
import org.apache.zookeeper.AsyncCallback.VoidCallback;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.Watcher.Event.EventType;
import org.apache.zookeeper.Watcher.WatcherType;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/**
 * One connection to one member, and the requests of ZooKeeper's client that Docent uses. It never
 * reconnects, and its watches end with it. Replies and events come one at a time, in the order in
 * which the member sent them. When it breaks, unanswered requests may fail with {@code
 * CONNECTIONLOSS} or never hear.
 */
public interface Driver {
  /** What it takes to resume a session. */
  record SessionKey(long id, byte[] password) {}

  /** Why a connection, or the attempt to make it, ended. */
  enum Ending {
    BROKEN,
    EXPIRED,
    AUTH_FAILED
  }

  /** Hears of one connection. */
  interface Listener {
    void onConnected(Driver driver, SessionKey session, Duration grantedTimeout);

    void onWatch(EventType type, String path);

    void onEnded(Ending why);
  }

  /** Ends the session, and runs the action once the member has answered or the connection broke. */
  void closeSession(Runnable done);

  void create(
      String path,
      byte[] data,
      List<ACL> acl,
      CreateMode mode,
      Create2Callback callback,
      @Nullable Object context,
      long ttl);

  void setData(
      String path, byte[] data, int version, StatCallback callback, @Nullable Object context);

  void delete(String path, int version, VoidCallback callback, @Nullable Object context);

  void multi(Iterable<Op> ops, MultiCallback callback, @Nullable Object context);

  void getData(String path, boolean watch, DataCallback callback, @Nullable Object context);

  void exists(String path, boolean watch, StatCallback callback, @Nullable Object context);

  void getChildren(
      String path, boolean watch, Children2Callback callback, @Nullable Object context);

  void getEphemerals(String prefix, EphemeralsCallback callback, @Nullable Object context);

  void getACL(String path, @Nullable Stat stat, ACLCallback callback, @Nullable Object context);

  void setACL(
      String path, List<ACL> acl, int version, StatCallback callback, @Nullable Object context);

  void sync(String path, VoidCallback callback, @Nullable Object context);

  void addWatch(String path, AddWatchMode mode, VoidCallback callback, @Nullable Object context);

  void removeAllWatches(
      String path,
      WatcherType type,
      boolean local,
      VoidCallback callback,
      @Nullable Object context);
}
