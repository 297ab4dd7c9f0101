package dev.docent.benchmarks;

import static com.google.common.base.Preconditions.checkState;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.docent.cluster.Link;
import dev.docent.core.DocentClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.ExponentialBackoffRetry;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.ZooKeeper;
import org.jspecify.annotations.Nullable;

/**
 * The clients of one side of a row, made on demand. The nth of any library talks to the same
 * member, so that neither side gains by landing on the leader.
 */
final class Clients implements AutoCloseable {
  static final Duration SESSION = Duration.ofSeconds(30);

  private record Key(Class<?> library, int n) {}

  private final List<String> members;
  private final @Nullable Link link;
  private final ConcurrentMap<Key, AutoCloseable> made = new ConcurrentHashMap<>();
  private final Map<Class<?>, AutoCloseable> fixtures = new HashMap<>();

  Clients(Fleet fleet, Duration roundTrip) {
    link = roundTrip.isZero() ? null : Link.to(fleet.connectString()).delay(roundTrip.dividedBy(2));
    members = List.of((link == null ? fleet.connectString() : link.connectString()).split(",", -1));
  }

  DocentClient docent(int n) {
    return get(
        DocentClient.class,
        n,
        () ->
            DocentClient.builder(member(n))
                .sessionTimeout(SESSION)
                .operationTimeout(Duration.ofMinutes(5))
                .connect());
  }

  CuratorFramework curator(int n) {
    return get(
        CuratorFramework.class,
        n,
        () -> {
          CuratorFramework curator =
              CuratorFrameworkFactory.builder()
                  .connectString(member(n))
                  .sessionTimeoutMs((int) SESSION.toMillis())
                  .ensembleTracker(false)
                  .retryPolicy(new ExponentialBackoffRetry(1000, 3))
                  .build();
          curator.start();
          checkState(curator.blockUntilConnected(30, SECONDS), "Curator did not connect");
          return curator;
        });
  }

  ZooKeeper zooKeeper(int n) {
    return get(
        ZooKeeper.class,
        n,
        () -> {
          CountDownLatch connected = new CountDownLatch(1);
          ZooKeeper zooKeeper =
              new ZooKeeper(
                  member(n),
                  (int) SESSION.toMillis(),
                  event -> {
                    if (event.getState() == KeeperState.SyncConnected) {
                      connected.countDown();
                    }
                  });
          checkState(connected.await(30, SECONDS), "ZooKeeper's client did not connect");
          return zooKeeper;
        });
  }

  /** Something that is made once and closed before the clients, such as a costly input. */
  <T extends AutoCloseable> T fixture(Class<T> type, Callable<T> make) throws Exception {
    if (!fixtures.containsKey(type)) {
      fixtures.put(type, make.call());
    }
    return type.cast(fixtures.get(type));
  }

  private String member(int n) {
    return members.get(n % members.size());
  }

  private <T extends AutoCloseable> T get(Class<T> library, int n, Callable<T> connect) {
    return library.cast(
        made.computeIfAbsent(
            new Key(library, n),
            key -> {
              try {
                return connect.call();
              } catch (Exception e) {
                throw new IllegalStateException("Could not connect to " + member(n), e);
              }
            }));
  }

  /** Closes side by side, since each of ZooKeeper's clients sleeps as it closes. */
  static void closeAll(Collection<? extends AutoCloseable> resources) {
    ExecutorService pool = Executors.newFixedThreadPool(100);
    List<CompletableFuture<Void>> closing = new ArrayList<>();
    for (AutoCloseable resource : resources) {
      closing.add(CompletableFuture.runAsync(() -> closeOrThrow(resource), pool));
    }
    pool.shutdown();
    closing.forEach(CompletableFuture::join);
  }

  private static void closeOrThrow(AutoCloseable resource) {
    try {
      resource.close();
    } catch (Exception e) {
      throw new IllegalStateException("Could not close " + resource, e);
    }
  }

  @Override
  public void close() {
    closeAll(fixtures.values());
    closeAll(made.values());
    if (link != null) {
      link.close();
    }
  }
}
