package dev.docent.benchmarks;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import dev.docent.sync.DistributedAtomicLong;
import dev.docent.sync.DistributedCountDownLatch;
import dev.docent.sync.DistributedDoubleBarrier;
import dev.docent.sync.IdGenerator;
import dev.docent.sync.Round;
import dev.docent.sync.WorkerId;
import dev.docent.sync.WorkerIds;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.curator.RetryPolicy;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.recipes.atomic.AtomicValue;
import org.apache.curator.framework.recipes.barriers.DistributedBarrier;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.retry.BoundedExponentialBackoffRetry;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.CreateMode;

/**
 * Counters, ids, barriers and the latch. Every add and id is checked for being given out only once.
 */
final class SyncRows {
  private static final int CLIENTS = 16;
  private static final int BLOCK = 1000;
  private static final int PARTIES = 8;
  private static final int POOL = 2 * PARTIES;
  private static final RetryPolicy AT_ONCE = new RetryNTimes(Integer.MAX_VALUE, 0);
  private static final RetryPolicy BACKING_OFF = new BoundedExponentialBackoffRetry(5, 250, 29);

  private SyncRows() {}

  static List<Row> all() {
    return List.of(
        Row.besideCurator(
                "ids, one at a time, 16 clients",
                stage ->
                    distinct(
                        stage, CLIENTS, n -> new IdGenerator(stage.docent(n), stage.path())::next),
                curatorAdds(CLIENTS, CLIENTS, AT_ONCE))
            .aimingFor(15),
        Row.besideCurator(
            "ids, in blocks of 1,000, 16 clients", SyncRows::docentBlocks, SyncRows::curatorBlocks),
        Row.besideCurator(
                "counter adds, 16 clients",
                docentAdds(CLIENTS, CLIENTS),
                curatorAdds(CLIENTS, CLIENTS, AT_ONCE))
            .aimingFor(2),
        Row.besideCurator(
            "counter adds, 16 clients (Curator: backing off)",
            docentAdds(CLIENTS, CLIENTS),
            curatorAdds(CLIENTS, CLIENTS, BACKING_OFF)),
        Row.besideCurator(
                "counter adds, 64 threads in 1 client",
                docentAdds(64, 1),
                curatorAdds(64, 1, BACKING_OFF))
            .aimingFor(2),
        Row.besideCurator(
            "barrier rounds, 8 clients", SyncRows::docentRounds, SyncRows::curatorRounds),
        Row.besideCurator(
            "latch openings, 8 clients", SyncRows::docentLatches, SyncRows::curatorLatches),
        Row.besideCurator(
            "worker ids, 8 clients", SyncRows::docentWorkers, SyncRows::curatorWorkers));
  }

  private static Row.Work docentAdds(int threads, int clients) {
    return stage ->
        counted(
            stage,
            threads,
            n ->
                new DistributedAtomicLong(stage.docent(n % clients), stage.path())
                    ::incrementAndGet);
  }

  private static Row.Work curatorAdds(int threads, int clients, RetryPolicy retries) {
    return stage ->
        counted(
            stage, threads, n -> curatorAdd(stage.curator(n % clients), stage.path(), retries, 1));
  }

  private static Callable<Long> curatorAdd(
      CuratorFramework client, String path, RetryPolicy retries, long delta) {
    var counter =
        new org.apache.curator.framework.recipes.atomic.DistributedAtomicLong(
            client, path, retries);
    return () -> {
      AtomicValue<Long> result;
      do {
        result = counter.add(delta);
      } while (!result.succeeded());
      return result.postValue();
    };
  }

  private static Sample counted(Stage stage, int threads, IntFunction<Callable<Long>> counters)
      throws Exception {
    Set<Long> seen = ConcurrentHashMap.newKeySet();
    Sample sample = stage.repeat(threads, n -> once(counters.apply(n), seen));
    checkState(Collections.max(seen) == seen.size(), "an add was applied twice");
    return sample;
  }

  private static Sample distinct(Stage stage, int threads, IntFunction<Callable<Long>> sources)
      throws Exception {
    Set<Long> seen = ConcurrentHashMap.newKeySet();
    return stage.repeat(threads, n -> once(sources.apply(n), seen));
  }

  private static Stage.Step once(Callable<Long> source, Set<Long> seen) {
    return () -> checkState(seen.add(source.call()), "a number was given out twice");
  }

  private static Sample docentBlocks(Stage stage) throws Exception {
    Set<Long> seen = ConcurrentHashMap.newKeySet();
    return stage.repeat(
        CLIENTS,
        BLOCK,
        n -> {
          IdGenerator ids = IdGenerator.inBlocks(stage.docent(n), stage.path(), BLOCK);
          return once(
              () -> {
                long last = 0;
                for (int i = 0; i < BLOCK; i++) {
                  long id = ids.next();
                  checkState(id > last, "an id did not rise");
                  last = id;
                }
                return last;
              },
              seen);
        });
  }

  /** Curator has no blocks, so it is credited with all the ids that each add reserves. */
  private static Sample curatorBlocks(Stage stage) throws Exception {
    Set<Long> seen = ConcurrentHashMap.newKeySet();
    return stage.repeat(
        CLIENTS,
        BLOCK,
        n -> once(curatorAdd(stage.curator(n), stage.path(), AT_ONCE, BLOCK), seen));
  }

  private static Sample docentRounds(Stage stage) throws Exception {
    return rounds(
        stage,
        stage.size(100, 10),
        (n, round, inside) -> {
          try (Round entered =
              new DistributedDoubleBarrier(stage.docent(n), stage.path(), PARTIES).enter()) {
            inside.run();
            entered.leave();
          }
        });
  }

  // Curator's barrier cannot tell one round from the next, so each gets a path of its own.
  private static Sample curatorRounds(Stage stage) throws Exception {
    return rounds(
        stage,
        stage.size(100, 10),
        (n, round, inside) -> {
          var barrier =
              new org.apache.curator.framework.recipes.barriers.DistributedDoubleBarrier(
                  stage.curator(n), stage.path() + "/" + round, PARTIES);
          barrier.enter();
          inside.run();
          barrier.leave();
        });
  }

  private static Sample docentLatches(Stage stage) throws Exception {
    return rounds(
        stage,
        stage.size(100, 5),
        (n, round, work) -> {
          var latch =
              new DistributedCountDownLatch(stage.docent(n), stage.path() + "/" + round, PARTIES);
          work.run();
          latch.countDown();
          latch.await();
        });
  }

  /** Curator has no such latch, so whoever brings a counter to the full count lifts a barrier. */
  private static Sample curatorLatches(Stage stage) throws Exception {
    curatorGate(stage, 0, 1).setBarrier();
    return rounds(
        stage,
        stage.size(100, 5),
        (n, round, work) -> {
          // A barrier that is not set yet is open, so it is set a round ahead.
          if (n == 0) {
            curatorGate(stage, n, round + 1).setBarrier();
          }
          work.run();
          if (curatorAdd(stage.curator(n), stage.path() + "/" + round, AT_ONCE, 1).call()
              == PARTIES) {
            curatorGate(stage, n, round).removeBarrier();
          } else {
            curatorGate(stage, n, round).waitOnBarrier();
          }
        });
  }

  private static DistributedBarrier curatorGate(Stage stage, int client, int round) {
    return new DistributedBarrier(stage.curator(client), stage.path() + "/gate-" + round);
  }

  @FunctionalInterface
  private interface Member {
    void pass(int client, int round, Runnable inside) throws Exception;
  }

  private static Sample rounds(Stage stage, int rounds, Member member) throws Exception {
    AtomicInteger visits = new AtomicInteger();
    List<Callable<Integer>> party = new ArrayList<>();
    for (int n = 0; n < PARTIES; n++) {
      int client = n;
      party.add(
          () -> {
            for (int round = 1; round <= rounds; round++) {
              member.pass(client, round, visits::incrementAndGet);
              checkState(visits.get() >= round * PARTIES, "a member left before all were done");
            }
            return client;
          });
    }
    ExecutorService pool = Executors.newFixedThreadPool(PARTIES);
    stage.closeAfter(pool::shutdownNow);
    return stage.once(
        rounds,
        () -> {
          for (Future<Integer> done : pool.invokeAll(party, 1, TimeUnit.MINUTES)) {
            done.get();
          }
        });
  }

  private record Worker(int id, AutoCloseable release) {}

  private static Sample docentWorkers(Stage stage) throws Exception {
    return workers(
        stage,
        n -> {
          WorkerIds pool = new WorkerIds(stage.docent(n), stage.path(), POOL);
          return () -> {
            WorkerId lease = pool.acquire();
            return new Worker(lease.id(), lease);
          };
        });
  }

  /**
   * Curator has no worker ids. An ephemeral node holds the lowest free number, and a mutex around
   * the choice serves clients in arrival order, as Docent does.
   */
  private static Sample curatorWorkers(Stage stage) throws Exception {
    String held = stage.path() + "/held";
    stage.curator(0).create().creatingParentsIfNeeded().forPath(held);
    return workers(
        stage,
        n -> {
          CuratorFramework client = stage.curator(n);
          InterProcessMutex line = new InterProcessMutex(client, stage.path() + "/line");
          return () -> {
            line.acquire();
            try {
              List<String> taken = client.getChildren().forPath(held);
              int id =
                  IntStream.range(0, POOL)
                      .filter(i -> !taken.contains(Integer.toString(i)))
                      .findFirst()
                      .orElseThrow();
              String node = client.create().withMode(CreateMode.EPHEMERAL).forPath(held + "/" + id);
              return new Worker(id, () -> client.delete().guaranteed().forPath(node));
            } finally {
              line.release();
            }
          };
        });
  }

  /** Each client gives up a number only once it has its next, so that a clash has time to show. */
  private static Sample workers(Stage stage, IntFunction<Callable<Worker>> pools) throws Exception {
    Set<Integer> held = ConcurrentHashMap.newKeySet();
    return stage.repeat(
        PARTIES,
        n -> {
          Callable<Worker> pool = pools.apply(n);
          AtomicReference<Worker> own = new AtomicReference<>(new Worker(-1, () -> {}));
          stage.closeAfter(() -> requireNonNull(own.get()).release.close());
          return () -> {
            Worker next = pool.call();
            checkState(next.id < POOL && held.add(next.id), "worker id %s was not free", next.id);
            Worker old = own.getAndSet(next);
            held.remove(old.id);
            old.release.close();
          };
        });
  }
}
