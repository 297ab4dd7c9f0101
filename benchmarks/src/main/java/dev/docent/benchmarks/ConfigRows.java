package dev.docent.benchmarks;

import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;

import com.google.common.primitives.Ints;
import dev.docent.config.Config;
import dev.docent.core.Codec;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;
import org.apache.curator.framework.recipes.cache.CuratorCache;
import org.apache.curator.framework.recipes.cache.CuratorCacheListener;
import org.apache.zookeeper.ZooKeeper;

/**
 * Config push, beside {@code CuratorCache}. A bare client does the writing for both, so only the
 * subscribers differ.
 */
final class ConfigRows {
  private static final int SUBSCRIBERS = 100;

  /** Reads the number that a value of any length starts with. */
  static final Codec<Integer> NUMBER = Codec.of(Ints::toByteArray, Ints::fromByteArray);

  /** Opens the nth subscriber on the stage's path. */
  @FunctionalInterface
  private interface Subscriber {
    AutoCloseable open(Stage stage, int n, IntConsumer heard) throws Exception;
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
        oneChange("config, one change of 500 KB to 10 subscribers", 10, 10, 500_000));
  }

  static Row timed(String name, Row.Work docent, Row.Work curator) {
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

  private static AutoCloseable liveValue(Stage stage, int n, IntConsumer heard)
      throws InterruptedException {
    return new Config<>(stage.docent(n), stage.path(), NUMBER).watch(heard::accept);
  }

  private static AutoCloseable cachedValue(Stage stage, int n, IntConsumer heard) {
    return started(
        CuratorCache.build(stage.curator(n), stage.path(), CuratorCache.Options.SINGLE_NODE_CACHE),
        CuratorCacheListener.builder()
            .forCreatesAndChanges((before, node) -> heard.accept(NUMBER.decode(node.getData())))
            .build());
  }

  static CuratorCache started(CuratorCache cache, CuratorCacheListener listener) {
    cache.listenable().addListener(listener);
    cache.start();
    return cache;
  }
}
