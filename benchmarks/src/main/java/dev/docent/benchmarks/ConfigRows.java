package dev.docent.benchmarks;

import static com.google.common.base.Preconditions.checkState;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.apache.zookeeper.CreateMode.EPHEMERAL;
import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;

import com.google.common.primitives.Ints;
import dev.docent.config.Config;
import dev.docent.config.ConfigTree;
import dev.docent.core.Codec;
import dev.docent.membership.GroupView;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;
import org.apache.curator.framework.recipes.cache.CuratorCache;
import org.apache.curator.framework.recipes.cache.CuratorCacheListener;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooKeeper;

/**
 * Config push and groups, beside {@code CuratorCache}. A bare client does the writing for both, so
 * only the subscribers differ.
 */
final class ConfigRows {
  private static final int SUBSCRIBERS = 100;

  /** Reads the number that a value of any length starts with. */
  private static final Codec<Integer> NUMBER = Codec.of(Ints::toByteArray, Ints::fromByteArray);

  /** Opens the nth subscriber on the stage's path. */
  @FunctionalInterface
  private interface Subscriber {
    AutoCloseable open(Stage stage, int n, IntConsumer heard) throws Exception;
  }

  /** Loads a subtree, and checks how many values it found. */
  @FunctionalInterface
  private interface Loader {
    AutoCloseable load(Stage stage, String path, int values) throws Exception;
  }

  /** Folders of 1,000 values each. */
  private record Subtree(Fleet fleet, String path, int values) implements AutoCloseable {
    static Subtree create(Stage stage) throws KeeperException, InterruptedException {
      String path = stage.path() + "-subtree";
      int folders = stage.size(100, 4);
      stage.zooKeeper(0).create(path, new byte[0], OPEN_ACL_UNSAFE, PERSISTENT);
      for (int folder = 0; folder < folders; folder++) {
        createChildren(stage.zooKeeper(0), path + "/" + folder, 1000, PERSISTENT);
      }
      return new Subtree(stage.fleet(), path, folders * 1000);
    }

    @Override
    public void close() {
      fleet.deleteSubtree(path);
    }
  }

  private ConfigRows() {}

  static List<Row> all() {
    return List.of(
        timed(
                "config, burst of 1,000 changes to 100 subscribers",
                stage -> burst(stage, ConfigRows::liveValue),
                stage -> burst(stage, ConfigRows::cachedValue))
            .aimingFor(2),
        oneChange("config, one change to 100 subscribers", SUBSCRIBERS, SUBSCRIBERS, 100),
        oneChange("config, one change to 100 subscribers in 10 clients", SUBSCRIBERS, 10, 100),
        oneChange("config, one change of 500 KB to 10 subscribers", 10, 10, 500_000),
        timed(
            "config, a 10-node subtree loaded and closed",
            stage -> loadSmall(stage, ConfigRows::liveTree),
            stage -> loadSmall(stage, ConfigRows::cachedTree)),
        Row.besideCurator(
            "config, nodes of a 100,000-node subtree loaded",
            stage -> load(stage, ConfigRows::liveTree),
            stage -> load(stage, ConfigRows::cachedTree)),
        // A one-shot watch needs a listing before the read, where a recursive one names the node.
        timed(
            "membership, a join seen in a group of 1,000",
            stage -> join(stage, ConfigRows::groupView),
            stage -> join(stage, ConfigRows::cachedGroup)));
  }

  private static Row timed(String name, Row.Work docent, Row.Work curator) {
    return Row.besideCurator(name, docent, curator).in(Row.Unit.MILLISECONDS);
  }

  private static Row oneChange(String name, int subscribers, int clients, int bytes) {
    return timed(
        name,
        stage -> oneChange(stage, among(clients, ConfigRows::liveValue), subscribers, bytes),
        stage -> oneChange(stage, among(clients, ConfigRows::cachedValue), subscribers, bytes));
  }

  private static Sample oneChange(Stage stage, Subscriber subscriber, int subscribers, int bytes)
      throws Exception {
    AtomicInteger latest = new AtomicInteger();
    Semaphore heard = subscribeAll(stage, subscriber, subscribers, value -> value == latest.get());
    Stage.Step change =
        () -> {
          byte[] value = Arrays.copyOf(NUMBER.encode(latest.incrementAndGet()), bytes);
          stage.zooKeeper(0).setData(stage.path(), value, -1);
          Stage.await(heard, subscribers);
        };
    return stage.repeat(1, n -> change).inMilliseconds();
  }

  private static Subscriber among(int clients, Subscriber subscriber) {
    return (stage, n, heard) -> subscriber.open(stage, n % clients, heard);
  }

  /** From the first write until every subscriber has heard the last. */
  private static Sample burst(Stage stage, Subscriber subscriber) throws Exception {
    int last = stage.size(1000, 200);
    Semaphore heard =
        subscribeAll(stage, subscriber, SUBSCRIBERS, value -> value == 0 || value == last);
    ZooKeeper writer = stage.zooKeeper(0);
    return stage
        .once(
            1,
            () -> {
              for (int value = 1; value <= last; value++) {
                writer.setData(stage.path(), NUMBER.encode(value), -1, (rc, p, c, s) -> {}, null);
              }
              Stage.await(heard, SUBSCRIBERS);
            })
        .inMilliseconds();
  }

  private static Semaphore subscribeAll(
      Stage stage, Subscriber subscriber, int subscribers, IntPredicate counts) throws Exception {
    stage.zooKeeper(0).create(stage.path(), NUMBER.encode(0), OPEN_ACL_UNSAFE, PERSISTENT);
    Semaphore heard = new Semaphore(0);
    for (int n = 0; n < subscribers; n++) {
      stage.closeAfter(
          subscriber.open(stage, n, value -> heard.release(counts.test(value) ? 1 : 0)));
    }
    Stage.await(heard, subscribers);
    return heard;
  }

  private static Sample load(Stage stage, Loader loader) throws Exception {
    Subtree subtree = stage.forAllTurns(Subtree.class, () -> Subtree.create(stage));
    // Both connect before the clock starts.
    stage.docent(0);
    stage.curator(0);
    return stage.once(
        subtree.values,
        () -> {
          AutoCloseable view = loader.load(stage, subtree.path, subtree.values);
          stage.closeAfter(
              () -> {
                view.close();
                // So that its watches are removed in this turn, not in Curator's.
                stage.docent(0).nodes().sync();
              });
        });
  }

  private static Sample loadSmall(Stage stage, Loader loader) throws Exception {
    createChildren(stage.zooKeeper(0), stage.path(), 10, PERSISTENT);
    return stage
        .repeat(1, n -> () -> loader.load(stage, stage.path(), 10).close())
        .inMilliseconds();
  }

  /** From the create until the observer has heard of it. */
  private static Sample join(Stage stage, Subscriber subscriber) throws Exception {
    ZooKeeper members = stage.zooKeeper(0);
    createChildren(members, stage.path(), 1000, EPHEMERAL);
    Semaphore joins = new Semaphore(0);
    stage.closeAfter(subscriber.open(stage, 0, joins::release));
    Stage.await(joins, 1000);
    int newcomers = stage.size(200, 50);
    return stage
        .once(
            newcomers,
            () -> {
              for (int n = 0; n < newcomers; n++) {
                members.create(stage.path() + "/new-" + n, new byte[0], OPEN_ACL_UNSAFE, EPHEMERAL);
                Stage.await(joins, 1);
              }
            })
        .inMilliseconds();
  }

  private static void createChildren(ZooKeeper writer, String parent, int count, CreateMode mode)
      throws KeeperException, InterruptedException {
    List<Op> creates = new ArrayList<>();
    creates.add(Op.create(parent, new byte[0], OPEN_ACL_UNSAFE, PERSISTENT));
    for (int n = 0; n < count; n++) {
      creates.add(Op.create(parent + "/" + n, NUMBER.encode(n), OPEN_ACL_UNSAFE, mode));
    }
    writer.multi(creates);
  }

  private static AutoCloseable liveValue(Stage stage, int n, IntConsumer heard)
      throws InterruptedException {
    return new Config<>(stage.docent(n), stage.path(), NUMBER).watch(heard::accept);
  }

  private static AutoCloseable liveTree(Stage stage, String path, int values)
      throws InterruptedException {
    ConfigTree<Integer> tree = ConfigTree.watch(stage.docent(0), path, NUMBER);
    checkState(tree.size() == values, "values are missing");
    return tree;
  }

  private static AutoCloseable groupView(Stage stage, int n, IntConsumer joined)
      throws InterruptedException {
    return GroupView.watch(stage.docent(n), stage.path(), change -> joined.accept(1));
  }

  private static AutoCloseable cachedValue(Stage stage, int n, IntConsumer heard) {
    return started(
        CuratorCache.build(stage.curator(n), stage.path(), CuratorCache.Options.SINGLE_NODE_CACHE),
        CuratorCacheListener.builder()
            .forCreatesAndChanges((before, node) -> heard.accept(NUMBER.decode(node.getData())))
            .build());
  }

  private static AutoCloseable cachedTree(Stage stage, String path, int values) throws Exception {
    AtomicInteger found = new AtomicInteger();
    CompletableFuture<Integer> loaded = new CompletableFuture<>();
    CuratorCache cache =
        started(
            CuratorCache.build(stage.curator(0), path),
            CuratorCacheListener.builder()
                .forCreates(node -> found.addAndGet(node.getData().length > 0 ? 1 : 0))
                .forInitialized(() -> loaded.complete(found.get()))
                .build());
    checkState(loaded.get(300, SECONDS) == values, "values are missing");
    return cache;
  }

  private static AutoCloseable cachedGroup(Stage stage, int n, IntConsumer joined)
      throws InterruptedException {
    Semaphore loaded = new Semaphore(0);
    CuratorCache cache =
        started(
            CuratorCache.build(stage.curator(n), stage.path()),
            CuratorCacheListener.builder()
                .forCreates(node -> joined.accept(node.getPath().equals(stage.path()) ? 0 : 1))
                .forInitialized(loaded::release)
                .build());
    Stage.await(loaded, 1);
    return cache;
  }

  private static CuratorCache started(CuratorCache cache, CuratorCacheListener listener) {
    cache.listenable().addListener(listener);
    cache.start();
    return cache;
  }
}
