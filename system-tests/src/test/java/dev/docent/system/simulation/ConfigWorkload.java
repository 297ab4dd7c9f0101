package dev.docent.system.simulation;

import static dev.docent.system.simulation.ConfigValues.CODEC;
import static dev.docent.system.simulation.ConfigValues.HISTORY;
import static dev.docent.system.simulation.ConfigValues.isGood;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.config.Config;
import dev.docent.config.LiveValue;
import dev.docent.config.Revision;
import dev.docent.core.ConflictException;
import dev.docent.core.InvalidValueException;
import dev.docent.core.Node;
import dev.docent.core.RefusedException;
import dev.docent.core.TreeChange;
import dev.docent.simulation.Commit;
import dev.docent.simulation.Fault;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.zookeeper.ZooDefs;

/**
 * Actors publish, swap, update, roll back and watch one config, which other tools also overwrite
 * and delete. A change lands once, and a conditional one only on what it saw. Subscribers hear good
 * values in order, and in the end agree. Some report, and publishers wait for them.
 */
final class ConfigWorkload extends Workload {
  private static final String PATH = "/c/x";
  private static final String DEFAULT = "v-default";

  /**
   * @param accepts what the write may replace: the text of a missing node is empty
   */
  private record Condition(long since, Predicate<String> accepts) {}

  private record Subscriber(Actor actor, LiveValue<String> live, Optional<String> reportsAs) {}

  private final ConfigValues values = new ConfigValues(run);
  private final ConfigReports reports = new ConfigReports(run, PATH, values);
  private final Writes writes = new Writes(run);
  private final Fact<Optional<String>> text =
      new Fact<>(run, PATH, () -> tree.get(PATH).map(Node::text));
  private final Map<String, Condition> conditions = new HashMap<>();
  private final List<String> published = new ArrayList<>();
  private final List<Subscriber> subscribers = new ArrayList<>();
  private int rollbacksDue;

  ConfigWorkload(Run run) {
    super(run);
    tree.onCommit(this::onCommit);
  }

  @Override
  Step open(Actor actor) {
    Config<String> config =
        new Config<>(actor.client, PATH, CODEC).withHistory(run.anyOf(0, 1, 2, 2));
    Step change =
        actor.oneOf(
            () -> change(actor, "publish", value -> publish(config, value)),
            () -> compareAndSet(actor, config),
            () -> change(actor, "update", value -> update(config, value)),
            () -> change(actor, "seed", value -> publishIfAbsent(config, value)),
            () -> rollBack(actor, config));
    Step meddle =
        actor.oneOf(() -> overwrite(actor), () -> delete(actor), () -> setAcl(actor, config));
    return actor.oneOf(
        change,
        change,
        meddle,
        () -> watch(actor, config),
        () -> readHistory(actor, config),
        () -> reports.await(actor, config));
  }

  @Override
  void verify(Actor actor) {
    run.eventuallyNone(
        "subscribers disagree with " + text.now(),
        () ->
            subscribers.stream()
                .filter(s -> s.actor.isOpen() && !agrees(s.live))
                .map(s -> s.actor + " has " + s.live.current() + ", stale: " + s.live.isStale())
                .toList());
    run.eventuallyNone(
        "the reports are not those of the subscribers",
        () -> {
          List<String> names =
              subscribers.stream()
                  .filter(s -> s.actor.isOpen())
                  .flatMap(s -> s.reportsAs.stream())
                  .toList();
          return reports.areUpToDate(names) ? List.of() : List.of(names, reports.now());
        });
  }

  @Override
  boolean mayRemain(Node node) {
    return node.path().startsWith("/c");
  }

  private boolean agrees(LiveValue<String> live) {
    Node node = tree.get(PATH).orElse(null);
    if (node == null) {
      return live.isStale() == live.revision().isPresent();
    } else if (isGood(node.text())) {
      return !live.isStale() && live.current().equals(text.now());
    }
    Optional<String> lastGood =
        tree.get(String.format(Locale.ROOT, "%s%s/%010d", PATH, HISTORY, node.version() - 1))
            .map(Node::text)
            .filter(ConfigValues::isGood)
            .filter(
                good -> !values.wasHistoryCopiedSince(0) && !run.hasSuffered(Fault.LOCKED_NODE));
    return live.isStale() && (lastGood.isEmpty() || live.current().equals(lastGood));
  }

  /** A call that completes with false has declined to write. */
  private CompletableFuture<?> change(
      Actor actor, String what, Function<String, CompletableFuture<?>> call) {
    String value = actor.newValue();
    CompletableFuture<?> written =
        actor
            .call(what + " " + value, call.apply(value))
            .thenAccept(
                result -> {
                  if (result.equals(false)) {
                    throw new Declined();
                  }
                });
    return Outcome.allowing(
        error -> error instanceof Declined || error instanceof InvalidValueException,
        writes.track(value, written));
  }

  private CompletableFuture<?> publish(Config<String> config, String value) {
    CompletableFuture<Integer> call = config.publishAsync(value);
    call.thenAccept(
        version ->
            run.check(
                values.wasHeld(PATH, value, node -> node.version() == version),
                () -> value + " was never version " + version));
    return call;
  }

  private CompletableFuture<?> publishIfAbsent(Config<String> config, String value) {
    conditions.put(value, new Condition(run.now(), String::isEmpty));
    return config.publishIfAbsentAsync(value);
  }

  private CompletableFuture<?> update(Config<String> config, String value) {
    long began = run.now();
    return config
        .withDefault(DEFAULT)
        .updateAsync(
            old -> {
              conditions.put(value, new Condition(began, (old.equals(DEFAULT) ? "" : old)::equals));
              return value;
            });
  }

  private CompletableFuture<?> compareAndSet(Actor actor, Config<String> config) {
    Consumer<Optional<String>> isLatest = text.duringCall();
    return actor
        .call("read", config.readAsync())
        .thenCompose(
            seen -> {
              isLatest.accept(seen.map(ConfigWorkload::textOf));
              return seen.isEmpty()
                  ? completedFuture(null)
                  : change(actor, "swap", value -> swap(config, seen.get(), value))
                      .thenRun(() -> {});
            });
  }

  private CompletableFuture<?> swap(Config<String> config, Revision<String> seen, String value) {
    conditions.put(value, new Condition(run.now(), textOf(seen)::equals));
    return config.compareAndSetAsync(seen, value);
  }

  private CompletableFuture<?> rollBack(Actor actor, Config<String> config) {
    rollbacksDue++;
    CompletableFuture<Integer> call =
        random.nextBoolean() ? config.rollbackAsync() : config.rollbackToAsync(random.nextInt(4));
    return Outcome.allowing(
        RefusedException.class,
        actor
            .call("roll back", call)
            .whenComplete(
                (version, error) -> rollbacksDue -= Outcome.of(error) == Outcome.NOT_DONE ? 1 : 0));
  }

  private CompletableFuture<?> readHistory(Actor actor, Config<String> config) {
    Consumer<Optional<String>> isLatest = text.duringCall();
    return actor
        .call("history", config.historyAsync())
        .thenAccept(
            kept -> {
              isLatest.accept(kept.stream().findFirst().map(ConfigWorkload::textOf));
              for (Revision<String> old : kept) {
                run.check(
                    values.wasHeld(PATH, textOf(old), node -> node.version() == old.version())
                        || values.wasHistoryCopiedSince(0),
                    () -> textOf(old) + " was never " + old);
              }
            });
  }

  private CompletableFuture<?> watch(Actor actor, Config<String> config) {
    Optional<String> name = Optional.of("s" + run.nextNumber()).filter(n -> random.nextInt(3) > 0);
    return actor
        .call("watch", name.map(config::reportingAs).orElse(config).watchAsync())
        .thenAccept(
            live -> {
              if (!actor.isOpen()) {
                live.close();
                return;
              }
              actor.closeLater(live::close);
              subscribers.add(new Subscriber(actor, live, name));
              Consumer<Optional<String>> inOrder = text.inOrder();
              live.subscribe(
                  value -> {
                    actor.note(() -> "hears " + value);
                    run.check(isGood(value), () -> actor + " heard " + value);
                    // An older tree's history rightly leads back to an older value.
                    if (!values.wasHistoryCopiedSince(0) && !run.wasRestoredSince(0)) {
                      inOrder.accept(Optional.of(value));
                    }
                  });
            });
  }

  private CompletableFuture<?> overwrite(Actor actor) {
    CompletableFuture<?> set = actor.client.asyncNodes().set(PATH, values.anyData());
    return Outcome.allowing(WatchesWorkload::isRivalsDoing, actor.call("overwrite", set));
  }

  private CompletableFuture<?> delete(Actor actor) {
    return actor.call("delete", actor.client.asyncNodes().deleteSubtree(PATH));
  }

  /** From then on, each look audits the history. */
  private CompletableFuture<?> setAcl(Actor actor, Config<String> config) {
    CompletableFuture<?> set = config.setAclAsync(ZooDefs.Ids.OPEN_ACL_UNSAFE);
    return Outcome.allowing(ConflictException.class, actor.call("set the ACL", set));
  }

  private void onCommit(Commit commit) {
    for (TreeChange change : commit.changes()) {
      if (change.node().path().equals(PATH) && !(change instanceof TreeChange.Removed)) {
        String value = change.node().text();
        if (!commit.isForced() && isGood(value)) {
          onWrite(value, change instanceof TreeChange.Changed set ? set.before().text() : "");
        }
        published.add(value);
      }
    }
  }

  private void onWrite(String value, String replaced) {
    if (published.contains(value) && rollbacksDue > 0) {
      rollbacksDue--;
      return;
    }
    writes.landed(value);
    Condition condition = conditions.get(value);
    run.check(
        condition == null
            || condition.accepts.test(replaced)
            || values.wasHistoryCopiedSince(condition.since),
        () -> value + " replaced \"" + replaced + "\", which its call did not see");
  }

  private static String textOf(Revision<String> revision) {
    return new String(revision.bytes(), UTF_8);
  }

  /** A conditional change said that it wrote nothing. */
  @SuppressWarnings("serial")
  private static final class Declined extends RuntimeException {}
}
