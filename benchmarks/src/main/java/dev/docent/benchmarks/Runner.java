package dev.docent.benchmarks;

import com.google.common.base.Stopwatch;
import java.io.IOException;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Runs rows: both sides warm up, then take turns, each going first in every other round. */
final class Runner implements AutoCloseable {
  private static final Duration LONGEST_WARM_UP = Duration.ofSeconds(20);
  private static final Duration LONG_ROUND = Duration.ofSeconds(8);

  private final boolean quick;
  private final Duration turn;
  private final Map<Fleet.Kind, Fleet> fleets = new EnumMap<>(Fleet.Kind.class);
  private int turnsTaken;

  Runner(boolean quick) {
    this.quick = quick;
    turn = Duration.ofMillis(quick ? 200 : 1000);
  }

  Comparison run(Row row) throws Exception {
    try (Clients ours = new Clients(fleet(row.docent().servers()), row.roundTrip());
        Clients theirs = new Clients(fleet(row.peer().servers()), row.roundTrip())) {
      Duration roundLength = warmUp(row, ours, theirs);
      int rounds = quick || roundLength.compareTo(LONG_ROUND) > 0 ? 3 : 5;
      List<Sample> docent = new ArrayList<>();
      List<Sample> peer = new ArrayList<>();
      for (int round = 0; round < rounds; round++) {
        if (round % 2 == 0) {
          docent.add(take(row.docent(), ours));
        }
        peer.add(take(row.peer(), theirs));
        if (round % 2 != 0) {
          docent.add(take(row.docent(), ours));
        }
      }
      return new Comparison(row, docent, peer);
    }
  }

  private Sample take(Row.Side side, Clients clients) throws Exception {
    try (Stage stage = stage(fleet(side.servers()), clients, turn)) {
      return side.work().run(stage);
    }
  }

  private Stage stage(Fleet fleet, Clients clients, Duration length) {
    return new Stage(fleet, clients, "/turn-" + turnsTaken++, length, quick);
  }

  private Fleet fleet(Fleet.Kind kind) throws Exception {
    Fleet fleet = fleets.get(kind);
    if (fleet == null) {
      fleet = new Fleet(kind);
      fleets.put(kind, fleet);
      warmUp(kind, fleet);
    }
    return fleet;
  }

  /**
   * On two cores, a busy compiler takes its time from whichever side has the turn.
   *
   * @return how long the last round took
   */
  private Duration warmUp(Row row, Clients ours, Clients theirs) throws Exception {
    CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
    Stopwatch total = Stopwatch.createStarted();
    for (int round = 1; ; round++) {
      Stopwatch watch = Stopwatch.createStarted();
      long compiledBefore = compiler.getTotalCompilationTime();
      take(row.docent(), ours);
      take(row.peer(), theirs);
      Duration length = watch.elapsed();
      long compiling = compiler.getTotalCompilationTime() - compiledBefore;
      boolean settled =
          (round > 1 || length.compareTo(LONG_ROUND) > 0) && compiling <= length.toMillis() / 20;
      if (quick || settled || total.elapsed().compareTo(LONGEST_WARM_UP) >= 0) {
        return length;
      }
    }
  }

  /** Lets the JIT settle. Many short lines at once give it the most requests in the time. */
  private void warmUp(Fleet.Kind kind, Fleet fleet) throws Exception {
    Duration length = Duration.ofSeconds(quick ? 3 : 20);
    List<Row.Work> works =
        kind == Fleet.Kind.APACHE || kind == Fleet.Kind.BUNDLED
            ? List.of(
                ServerRows.pipelined(50, 100),
                MutexRows.docent(192, 7, 48),
                MutexRows.curator(192, 7, 48))
            : List.of(ServerRows.pipelined(0, 100));
    for (Row.Work work : works) {
      try (Clients clients = new Clients(fleet, Duration.ZERO);
          Stage stage = stage(fleet, clients, length)) {
        work.run(stage);
      }
    }
  }

  @Override
  public void close() throws IOException {
    fleets.values().forEach(Fleet::close);
  }
}
