package dev.docent.config;

import static java.util.concurrent.CompletableFuture.anyOf;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.collect.Comparators;
import dev.docent.config.Rollout.Outcome;
import dev.docent.config.Rollout.Report;
import dev.docent.config.Rollout.State;
import dev.docent.config.Verdict.Write;
import dev.docent.core.Node;
import dev.docent.core.RefusedException;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Operation;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.Seen;
import dev.docent.core.recipe.Watched;
import dev.docent.core.recipe.ZPaths;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/** Reads the reports of a config's subscribers, once or until they add up to something. */
final class RollCall {
  /** So that a large fleet's reports cost a few listings, and not one each. */
  private static final Duration BETWEEN_LOOKS = Duration.ofMillis(50);

  private static final Duration LONGEST_WAIT = Duration.ofDays(365);

  private final Recipes recipes;
  private final String path;
  private final String folder;
  private final Query query;

  RollCall(Recipes recipes, String path) {
    this.recipes = recipes;
    this.path = path;
    folder = ReportName.folderOf(path);
    query = Query.stat(path).and(Query.children(folder));
  }

  Operation<Optional<Rollout>> now() {
    return recipes.operation(
        "read the reports on " + path,
        s ->
            s.read(query.latest())
                .thenCompose(
                    seen ->
                        seen.stat(path)
                            .map(stat -> tally(s, seen, Write.of(stat), 1).thenApply(Optional::of))
                            .orElseGet(() -> completedFuture(Optional.empty()))));
  }

  Operation<Rollout> await(int version, int expected, Duration timeout) {
    Duration limit = Comparators.min(Comparators.max(timeout, Duration.ZERO), LONGEST_WAIT);
    Wait wait = new Wait(version, expected, recipes.now() + NANOSECONDS.convert(limit));
    return recipes
        .<Rollout>operation(
            "wait for the subscribers of " + path,
            s -> s.catchUp().thenCompose(caughtUp -> s.repeatUntil(wait::look)))
        .deadline(limit.plus(recipes.operationTimeout()));
  }

  private CompletableFuture<Rollout> tally(Scope s, Seen seen, Write write, int expected) {
    List<CompletableFuture<Report>> reading = new ArrayList<>();
    for (String name : seen.children(folder).stream().sorted().toList()) {
      ReportName.parse(name).ifPresent(report -> reading.add(read(s, name, report, write)));
    }
    return Futures.all(reading)
        .thenApply(
            reports ->
                new Rollout(
                    write.version(),
                    outcomeOf(reports, expected),
                    reports.stream().sorted(Comparator.comparing(Report::subscriber)).toList()));
  }

  private CompletableFuture<Report> read(Scope s, String node, ReportName report, Write write) {
    State state =
        !report.write().equals(write)
            ? State.LAGGING
            : report.applied() ? State.APPLIED : State.REFUSED;
    return (state == State.REFUSED ? reasonIn(s, node) : completedFuture(""))
        .thenApply(why -> new Report(report.subscriber(), state, report.write().version(), why));
  }

  private CompletableFuture<String> reasonIn(Scope s, String node) {
    return Futures.recover(
        s.get(ZPaths.child(folder, node))
            .thenApply(found -> found.map(Node::text).orElse("It has since left or moved on.")),
        RefusedException.class,
        closed -> completedFuture("This client may not read why. See the subscriber's log."));
  }

  private static Outcome outcomeOf(List<Report> reports, int expected) {
    if (reports.stream().anyMatch(report -> report.state() == State.REFUSED)) {
      return Outcome.REFUSED;
    }
    boolean allApplied = reports.stream().allMatch(report -> report.state() == State.APPLIED);
    return allApplied && reports.size() >= expected ? Outcome.APPLIED : Outcome.PENDING;
  }

  /** One caller's wait, which outlasts sessions. */
  private final class Wait {
    final int version;
    final int expected;
    final long end;
    @Nullable Write awaited;
    boolean gaveTimeToArrive;

    Wait(int version, int expected, long end) {
      this.version = version;
      this.expected = expected;
      this.end = end;
    }

    CompletableFuture<Optional<Rollout>> look(Scope s) {
      return s.watch(query)
          .thenCompose(
              watched -> {
                Write write = watched.stat(path).map(Write::of).orElse(null);
                if (write == null
                    || write.version() != version
                    || (awaited != null && !awaited.equals(write))) {
                  return completedFuture(
                      Optional.of(new Rollout(version, Outcome.REPLACED, List.of())));
                }
                awaited = write;
                return tally(s, watched, write, expected)
                    .thenCompose(rollout -> endOrWait(s, watched, rollout));
              });
    }

    CompletableFuture<Optional<Rollout>> endOrWait(Scope s, Watched watched, Rollout rollout) {
      Duration left = Duration.ofNanos(Math.max(0, end - recipes.now()));
      CompletableFuture<?> news;
      if (left.isZero() || rollout.outcome() == Outcome.REFUSED) {
        return completedFuture(Optional.of(rollout));
      } else if (rollout.outcome() == Outcome.PENDING) {
        news = watched.next().thenCompose(change -> s.pause(BETWEEN_LOOKS));
      } else if (!gaveTimeToArrive && isFleetNew(watched)) {
        news = s.pause(Reporter.BEFORE_RETURNING).thenRun(() -> gaveTimeToArrive = true);
      } else {
        return completedFuture(Optional.of(rollout));
      }
      return anyOf(news, s.pause(left)).thenApply(woken -> Optional.empty());
    }

    /** Before a config's first value nobody can report, so the first to do so may not be all. */
    boolean isFleetNew(Seen seen) {
      return seen.stat(folder).map(Stat::getCzxid).orElseThrow()
          > seen.stat(path).map(Stat::getMzxid).orElseThrow();
    }
  }
}
