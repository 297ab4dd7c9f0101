package dev.docent.system.simulation;

import com.google.common.base.Splitter;
import dev.docent.config.Config;
import dev.docent.config.Rollout;
import dev.docent.core.Node;
import dev.docent.core.TreeChange;
import dev.docent.simulation.Commit;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The rules of subscribers' reports: each is true of the write that it names, a wait returns what
 * the tree showed during it, and in the end each subscriber has one report, on the latest write.
 */
final class ConfigReports {
  private record Report(String subscriber, int version, String stamp, boolean applied) {
    static Report in(Node node) {
      List<String> parts = Splitter.on(',').splitToList(node.name());
      return new Report(
          parts.get(0),
          Integer.parseInt(parts.get(1)),
          parts.get(2),
          parts.get(4).equals("applied"));
    }

    boolean isTrueOf(Node value) {
      return version == value.version()
          && stamp.equals("%x-%x".formatted(value.stat().getCzxid(), value.stat().getMtime()))
          && applied == ConfigValues.isGood(value.text());
    }
  }

  private final Run run;
  private final String path;
  private final String folder;
  private final ConfigValues values;
  private final Fact<List<Report>> reports;

  ConfigReports(Run run, String path, ConfigValues values) {
    this.run = run;
    this.path = path;
    this.values = values;
    folder = path + ConfigValues.HISTORY + "/subscribers";
    reports =
        new Fact<>(
            run,
            "the reports",
            () ->
                run.sim.tree().subtree(folder).stream()
                    .filter(this::isReport)
                    .map(Report::in)
                    .toList());
    run.sim.tree().onCommit(this::onCommit);
  }

  CompletableFuture<?> await(Actor actor, Config<String> config) {
    int version = run.sim.tree().get(path).map(Node::version).orElse(0);
    int expected = run.anyOf(1, 1, 2);
    long began = run.now();
    return actor
        .call(
            "await version " + version,
            config.awaitRolloutAsync(version, expected, actor.timeout()))
        .thenAccept(
            rollout ->
                run.check(
                    reports.since(began).stream()
                        .anyMatch(seen -> explains(seen, rollout, expected)),
                    () -> rollout + " does not follow from " + reports.since(began)));
  }

  /** Whether the reports are those of exactly these subscribers, on the present value. */
  boolean areUpToDate(List<String> subscribers) {
    Node value = run.sim.tree().get(path).orElse(null);
    if (value == null) {
      return true;
    }
    List<Report> now = reports.now();
    // The operator's copy of a report is nobody's to remove.
    boolean mayHaveStrays = values.wasHistoryCopiedSince(0);
    return (mayHaveStrays || now.size() == subscribers.size())
        && subscribers.stream()
            .allMatch(
                name -> now.stream().anyMatch(r -> r.subscriber.equals(name) && r.isTrueOf(value)));
  }

  List<?> now() {
    return reports.now();
  }

  private static boolean explains(List<Report> seen, Rollout rollout, int expected) {
    int version = rollout.version();
    return switch (rollout.outcome()) {
      case APPLIED ->
          seen.size() >= expected && seen.stream().allMatch(r -> r.version == version && r.applied);
      case REFUSED -> seen.stream().anyMatch(r -> r.version == version && !r.applied);
      case PENDING -> seen.size() == rollout.reports().size();
      case REPLACED -> true;
    };
  }

  private void onCommit(Commit commit) {
    for (TreeChange change : commit.changes()) {
      if (change instanceof TreeChange.Added && isReport(change.node())) {
        Report report = Report.in(change.node());
        run.check(
            report.stamp.equals("none") || values.wasHeld(path, report::isTrueOf),
            () -> report + " is not true");
      }
    }
  }

  private boolean isReport(Node node) {
    return node.path().startsWith(folder + "/");
  }
}
