package dev.docent.benchmarks;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;
import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * Plain reads and writes of one node. Docent's writes carry a receipt, which makes them apply once;
 * Curator's do not.
 */
final class NodeRows {
  private static final int PIPELINED = 200;

  /** Calls one library on the stage's node. */
  @FunctionalInterface
  private interface Access {
    void run(Stage stage, byte[] value) throws Exception;
  }

  private NodeRows() {}

  static List<Row> all() {
    List<Row> rows = new ArrayList<>();
    for (Row blocking :
        List.of(
            reads("node reads of 100 B", 100),
            reads("node reads of 500 KB", 500_000),
            writes("node writes of 100 B", 100),
            writes("node writes of 500 KB", 500_000))) {
      rows.add(blocking.aimingFor(0.85));
      rows.add(blocking.distant().aimingFor(0.95));
    }
    rows.add(
        Row.besideCurator(
            "node writes of 100 B, async",
            repeated(100, PIPELINED, NodeRows::docentAsync),
            repeated(100, PIPELINED, NodeRows::curatorAsync)));
    return rows;
  }

  private static Row reads(String name, int bytes) {
    Access docent =
        (stage, value) ->
            checkWhole(stage.docent(0).nodes().get(stage.path()).orElseThrow().data(), value);
    Access curator =
        (stage, value) -> checkWhole(stage.curator(0).getData().forPath(stage.path()), value);
    return Row.besideCurator(name, repeated(bytes, 0, docent), repeated(bytes, 0, curator));
  }

  private static Row writes(String name, int bytes) {
    return Row.besideCurator(
        name,
        repeated(bytes, 1, (stage, value) -> stage.docent(0).nodes().set(stage.path(), value)),
        repeated(
            bytes, 1, (stage, value) -> stage.curator(0).setData().forPath(stage.path(), value)));
  }

  private static void docentAsync(Stage stage, byte[] value) {
    Stream.generate(() -> stage.docent(0).asyncNodes().set(stage.path(), value))
        .limit(PIPELINED)
        .toList()
        .forEach(CompletableFuture::join);
  }

  private static void curatorAsync(Stage stage, byte[] value) throws Exception {
    CountDownLatch answered = new CountDownLatch(PIPELINED);
    for (int n = 0; n < PIPELINED; n++) {
      stage
          .curator(0)
          .setData()
          .inBackground((client, event) -> answered.countDown())
          .forPath(stage.path(), value);
    }
    answered.await();
  }

  private static Row.Work repeated(int bytes, int writesPerStep, Access access) {
    return stage -> {
      byte[] value = new byte[bytes];
      stage.zooKeeper(0).create(stage.path(), value, OPEN_ACL_UNSAFE, PERSISTENT);
      AtomicInteger written = new AtomicInteger();
      Stage.Step step =
          () -> {
            access.run(stage, value);
            written.addAndGet(writesPerStep);
          };
      Sample sample = stage.repeat(1, Math.max(1, writesPerStep), n -> step);
      int applied = requireNonNull(stage.zooKeeper(0).exists(stage.path(), false)).getVersion();
      checkState(applied == written.get(), "%s writes were sent but %s applied", written, applied);
      return sample;
    };
  }

  private static void checkWhole(byte[] read, byte[] stored) {
    checkState(read.length == stored.length, "a read was cut short");
  }
}
