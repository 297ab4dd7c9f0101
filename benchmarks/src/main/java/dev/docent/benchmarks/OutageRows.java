package dev.docent.benchmarks;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MINUTES;

import com.google.common.collect.Maps;
import dev.docent.core.DocentClient;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryForever;

/**
 * How long writes stall that begin as a member is killed. The clients know all three members. A
 * follower's death hits only its own clients, so those rows take the longest stall, and the
 * leader's the mean.
 */
final class OutageRows {
  private static final byte[] VALUE = new byte[8];

  private enum Library {
    DOCENT,
    CURATOR
  }

  private record Writer(Library library, Stage.Step write, AutoCloseable client) {}

  /** One kill that both libraries suffer. The first side's turn measures for the other's too. */
  private static final class Together {
    private final Map<Library, Sample> unclaimed = new EnumMap<>(Library.class);

    Row.Work side(Library library, boolean leader, int clients) {
      return stage -> {
        if (unclaimed.isEmpty()) {
          unclaimed.putAll(stalls(stage, leader, clients, Library.values()));
        }
        return requireNonNull(unclaimed.remove(library));
      };
    }
  }

  private OutageRows() {}

  static List<Row> all() {
    return List.of(
        together("outage, a follower dies, 12 clients", false, 12).aimingFor(4),
        together("outage, the leader dies, 12 clients", true, 12).aimingFor(1.5),
        // Apart, so that each fleet alone bears what its reconnecting costs the members.
        Row.besideCurator(
                "outage, the leader dies, 1,000 clients",
                apart(Library.DOCENT),
                apart(Library.CURATOR))
            .in(Row.Unit.MILLISECONDS));
  }

  private static Row together(String name, boolean leader, int clients) {
    Together kill = new Together();
    return Row.besideCurator(
            name,
            kill.side(Library.DOCENT, leader, clients),
            kill.side(Library.CURATOR, leader, clients))
        .in(Row.Unit.MILLISECONDS);
  }

  private static Row.Work apart(Library library) {
    return stage -> requireNonNull(stalls(stage, true, stage.size(1000, 50), library).get(library));
  }

  private static Map<Library, Sample> stalls(
      Stage stage, boolean leader, int clients, Library... libraries) throws Exception {
    Fleet fleet = stage.fleet();
    stage.docent(0).nodes().create(stage.path(), VALUE);
    String members = fleet.connectString();
    List<Writer> writers = new ArrayList<>();
    for (int n = 0; n < clients; n++) {
      for (Library library : libraries) {
        Writer writer = connect(library, members, stage.path());
        stage.closeAfter(writer.client);
        writer.write.run();
        writers.add(writer);
      }
    }

    ExecutorService threads = Executors.newCachedThreadPool();
    stage.closeAfter(threads::shutdownNow);
    CountDownLatch killed = new CountDownLatch(1);
    List<Future<Long>> written = new ArrayList<>();
    for (Writer writer : writers) {
      written.add(
          threads.submit(
              () -> {
                killed.await();
                writer.write.run();
                return System.nanoTime();
              }));
    }
    int victim = leader ? fleet.leader() : fleet.leader() % 3 + 1;
    long began = System.nanoTime();
    fleet.kill(victim);
    killed.countDown();

    Map<Library, LongSummaryStatistics> stalls = new EnumMap<>(Library.class);
    for (int n = 0; n < writers.size(); n++) {
      stalls
          .computeIfAbsent(writers.get(n).library, first -> new LongSummaryStatistics())
          .accept(written.get(n).get(2, MINUTES) - began);
    }
    fleet.startAll();
    return Maps.transformValues(
        stalls, nanos -> Sample.of((leader ? nanos.getAverage() : nanos.getMax()) / 1e6));
  }

  private static Writer connect(Library library, String members, String path)
      throws InterruptedException {
    if (library == Library.DOCENT) {
      DocentClient docent = DocentClient.builder(members).sessionTimeout(Clients.SESSION).connect();
      return new Writer(library, () -> docent.nodes().set(path, VALUE), docent);
    }
    CuratorFramework curator =
        CuratorFrameworkFactory.builder()
            .connectString(members)
            .sessionTimeoutMs((int) Clients.SESSION.toMillis())
            .ensembleTracker(false)
            .retryPolicy(new RetryForever(5))
            .build();
    curator.start();
    return new Writer(library, () -> curator.setData().forPath(path, VALUE), curator);
  }
}
