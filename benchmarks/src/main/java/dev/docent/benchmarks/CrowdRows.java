package dev.docent.benchmarks;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.docent.core.Lease;
import dev.docent.core.Transaction;
import dev.docent.lock.LocksByKey;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;

/** Many threads on one client, each making one blocking call at a time. */
final class CrowdRows {
  private static final int NODES = 700;

  @FunctionalInterface
  private interface Reader {
    byte[] read(Stage stage, String path) throws Exception;
  }

  private CrowdRows() {}

  static List<Row> all() {
    List<Row> rows = new ArrayList<>();
    for (int threads : List.of(96, 384)) {
      rows.add(
          Row.besideCurator(
                  "node reads, %d threads in 1 client".formatted(threads),
                  reads(
                      threads,
                      (stage, path) -> stage.docent(0).nodes().get(path).orElseThrow().data()),
                  reads(threads, (stage, path) -> stage.curator(0).getData().forPath(path)))
              .aimingFor(3));
      rows.add(
          Row.besideCurator(
                  "locks by key, %d threads in 1 client".formatted(threads),
                  stage -> docentKeys(stage, threads),
                  stage -> curatorKeys(stage, threads))
              .aimingFor(6));
    }
    return rows;
  }

  private static Row.Work reads(int threads, Reader reader) {
    return stage -> {
      List<String> paths = IntStream.range(0, NODES).mapToObj(n -> stage.path() + "/" + n).toList();
      List<byte[]> values =
          paths.stream().map(path -> Arrays.copyOf(path.getBytes(UTF_8), 100)).toList();
      Transaction fill = new Transaction().create(stage.path(), new byte[0]);
      IntStream.range(0, NODES).forEach(n -> fill.create(paths.get(n), values.get(n)));
      stage.docent(0).nodes().commit(fill);
      return stage.repeat(
          threads,
          thread -> {
            AtomicInteger turn = new AtomicInteger(31 * thread);
            return () -> {
              int n = turn.getAndIncrement() % NODES;
              checkState(
                  Arrays.equals(reader.read(stage, paths.get(n)), values.get(n)),
                  "a read got another node's data");
            };
          });
    };
  }

  private static Sample docentKeys(Stage stage, int threads) throws Exception {
    LocksByKey locks = new LocksByKey(stage.docent(0), stage.path());
    AtomicInteger key = new AtomicInteger();
    Stage.Step cycle =
        () -> {
          try (Lease lease = locks.forKey("k" + key.incrementAndGet()).acquire()) {
            checkState(lease.isValid() && lease.token() > 0, "a grant was of no use");
          }
        };
    cycle.run();
    return stage.repeat(threads, thread -> cycle);
  }

  /** Curator has no such recipe. A mutex for each key leaves its node to the reaper. */
  private static Sample curatorKeys(Stage stage, int threads) throws Exception {
    AtomicInteger key = new AtomicInteger();
    Stage.Step cycle =
        () -> {
          var mutex =
              new InterProcessMutex(stage.curator(0), stage.path() + "/k" + key.incrementAndGet());
          mutex.acquire();
          mutex.release();
        };
    cycle.run();
    return stage.repeat(threads, thread -> cycle);
  }
}
