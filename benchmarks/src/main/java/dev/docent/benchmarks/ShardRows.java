package dev.docent.benchmarks;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Stopwatch;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Spreading shards beside Helix: a cold start, one more member's join, and its drain. Each is timed
 * to the last callback, and the callbacks are empty.
 */
final class ShardRows {
  /** What a fleet is told to do, always in this order, though it may skip a join and its drain. */
  enum Step {
    START,
    JOIN,
    DRAIN,
    CLEAR
  }

  /** How a step went. A move is a shard's start on a member. */
  record Outcome(long nanos, int moves) {}

  /** Members that last for all of a row's turns. */
  interface Assigner extends AutoCloseable {
    /** Returns once the fleet has settled. */
    Outcome take(Step step) throws Exception;

    @Override
    void close();
  }

  /** How large a fleet is. */
  record Size(int shards, int members) {}

  private interface Maker {
    Assigner make(Stage stage, Size size) throws Exception;
  }

  private static final Size USUAL = new Size(1000, 20);
  private static final Size LARGE = new Size(10_000, 200);
  private static final Size QUICK = new Size(100, 4);
  private static final List<Step> TIMED = List.of(Step.START, Step.JOIN, Step.DRAIN);
  private static final List<String> STRATEGIES = List.of("CrushEd", "WAGED", "sticky");

  /** The quickest of Helix's strategies, as {@link #onRequest()} finds. */
  private static final Map<Step, String> BEST =
      Map.of(Step.START, "sticky", Step.JOIN, "sticky", Step.DRAIN, "WAGED");

  private ShardRows() {}

  static List<Row> all() {
    List<Row> rows = new ArrayList<>();
    TIMED.forEach(step -> rows.add(time(step, USUAL, requireNonNull(BEST.get(step)), "")));
    rows.add(moves(USUAL, requireNonNull(BEST.get(Step.JOIN)), ""));
    return rows;
  }

  /** Each strategy at each size. They run only for a filter that matches no other row. */
  static List<Row> onRequest() {
    List<Row> rows = new ArrayList<>();
    for (Size size : List.of(USUAL, LARGE)) {
      for (String strategy : STRATEGIES) {
        String suffix = ", beside " + strategy;
        TIMED.forEach(step -> rows.add(time(step, size, strategy, suffix)));
        rows.add(moves(size, strategy, suffix));
      }
    }
    return rows;
  }

  private static Row time(Step step, Size size, String strategy, String suffix) {
    String what = step == Step.START ? "cold start" : step.name().toLowerCase(Locale.ROOT);
    return row(what, size, strategy, suffix, (stage, fleet) -> time(stage, fleet, step))
        .in(Row.Unit.MILLISECONDS)
        .aimingFor(5);
  }

  private static Row moves(Size size, String strategy, String suffix) {
    Turn turn =
        (stage, fleet) -> Sample.of(fleet.take(Step.JOIN).moves + fleet.take(Step.DRAIN).moves);
    return row("moves in a join and a drain", size, strategy, suffix, turn).in(Row.Unit.COUNT);
  }

  /** Begins and ends with a fleet that has started. */
  private interface Turn {
    Sample take(Stage stage, Assigner fleet) throws Exception;
  }

  private static Row row(String what, Size size, String strategy, String suffix, Turn turn) {
    String name =
        String.format(
            Locale.ROOT, "shard %s, %,d on %d members%s", what, size.shards, size.members, suffix);
    return Row.besideCurator(
            name,
            work(size, DocentAssigner::new, turn),
            work(size, (stage, actual) -> new HelixAssigner(stage, actual, strategy), turn))
        .withPeerNamed("Helix " + strategy);
  }

  private static Row.Work work(Size size, Maker maker, Turn turn) {
    return stage -> {
      Size actual =
          new Size(stage.size(size.shards, QUICK.shards), stage.size(size.members, QUICK.members));
      Callable<Assigner> started =
          () -> {
            Assigner fleet = maker.make(stage, actual);
            fleet.take(Step.START);
            return fleet;
          };
      return turn.take(stage, stage.forAllTurns(Assigner.class, started));
    };
  }

  /** The median of as many as fit a turn. */
  private static Sample time(Stage stage, Assigner fleet, Step step) throws Exception {
    List<Sample> samples = new ArrayList<>();
    Stopwatch turn = Stopwatch.createStarted();
    do {
      samples.add(timeOne(stage, fleet, step));
    } while (turn.elapsed().compareTo(stage.turn()) < 0);
    samples.sort(Comparator.comparingDouble(Sample::figure));
    return samples.get(samples.size() / 2);
  }

  private static Sample timeOne(Stage stage, Assigner fleet, Step step) throws Exception {
    if (step != Step.JOIN) {
      fleet.take(step == Step.START ? Step.CLEAR : Step.JOIN);
    }
    AtomicLong nanos = new AtomicLong();
    Sample requests = stage.once(1, () -> nanos.set(fleet.take(step).nanos));
    if (step == Step.JOIN) {
      fleet.take(Step.DRAIN);
    }
    return requests.withFigure(nanos.get() / 1e6);
  }
}
