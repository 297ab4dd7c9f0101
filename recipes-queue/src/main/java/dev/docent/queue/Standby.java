package dev.docent.queue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.docent.core.RefusedException;
import dev.docent.core.recipe.Connection;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Layout;
import dev.docent.core.recipe.Line;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.Watched;
import dev.docent.core.recipe.parts.OpenScope;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One queue object's place in a line of those with nothing to do. Only the first in line watches
 * the queue, so a change wakes one of them. The others look now and then, since the first may be
 * dead or paused with its session still alive. Nothing is safe or unsafe because of the line.
 */
final class Standby {
  private static final Logger LOG = LoggerFactory.getLogger(Standby.class);
  private static final int LOOKS_PER_SESSION_TIMEOUT = 8;

  private final Recipes recipes;
  private final Line line;
  private final Runnable wake;
  private @Nullable CompletableFuture<Void> standing;

  /** While first in line, the scope of that place. */
  private @Nullable Scope front;

  private final Map<Query, OpenScope> alarms = new LinkedHashMap<>();
  private @Nullable Connection armedOn;
  private @Nullable OpenScope timer;
  private boolean warned;

  Standby(Recipes recipes, String path, Runnable wake) {
    this.recipes = recipes;
    this.line = new Line(path, Layout.MUTEX, "queue-wait");
    this.wake = wake;
  }

  boolean isFirst() {
    return front != null && !front.isOver();
  }

  /** Joins the line unless in it, and wakes on reaching the front. */
  void join() {
    if (standing == null) {
      standing = recipes.run(this::stand);
    }
  }

  void leave() {
    if (standing != null) {
      standing.cancel(false);
      standing = null;
    }
  }

  /**
   * If first in line, wakes when one of those changes. Call it before each look: it sets the
   * watches that have fired since the last. It is cancelled if the place is lost meanwhile.
   */
  CompletableFuture<?> watch(Connection on, List<Query> queries) {
    if (!isFirst()) {
      return Futures.done();
    }
    // A watch that an earlier connection left unanswered might be set only after the look.
    boolean stale = armedOn == null || !armedOn.isCurrent();
    alarms.forEach(
        (query, alarm) -> {
          if (stale || !queries.contains(query)) {
            alarm.cancel();
          }
        });
    alarms.values().removeIf(alarm -> alarm.scope().isOver());
    armedOn = on;
    return Futures.all(
        queries.stream().filter(q -> !alarms.containsKey(q)).map(this::arm).toList());
  }

  /** For the first in line. It replaces the last such call. */
  void wakeAfter(Duration delay) {
    if (timer != null) {
      timer.cancel();
    }
    timer = new OpenScope(requireNonNull(front));
    timer.scope().pause(delay).thenRun(wake);
  }

  private CompletableFuture<Watched> arm(Query query) {
    OpenScope alarm = new OpenScope(requireNonNull(front));
    alarms.put(query, alarm);
    CompletableFuture<Watched> read = alarm.scope().watch(query.ifPresent());
    Futures.on(
        read,
        watched -> {
          if (watched.stat(query.parts().get(0).path()).isEmpty()) {
            alarm.cancel(); // A missing node is not watched, so the next look tries again.
          }
          watched.onChange(
              change -> {
                alarm.cancel();
                wake.run();
              });
        },
        error -> alarm.cancel());
    return read;
  }

  /** It never completes. If the place is lost, the scope starts again at the back. */
  private CompletableFuture<Void> stand(Scope scope) {
    lookLater(scope);
    return scope
        .line(line, "", false, recipes.clientName().getBytes(UTF_8))
        .thenCompose(
            place -> {
              front = scope;
              wake.run();
              return Futures.<Void>pending();
            })
        .exceptionallyCompose(error -> onRefused(scope, Futures.cause(error)));
  }

  private void lookLater(Scope scope) {
    scope
        .pause(timeBetweenLooks())
        .thenRun(
            () -> {
              if (!isFirst()) {
                wake.run();
                lookLater(scope);
              }
            });
  }

  private Duration timeBetweenLooks() {
    return recipes.sessionTimeout().dividedBy(LOOKS_PER_SESSION_TIMEOUT);
  }

  /** A quota, an ACL or used-up sequence numbers bar the line. Looking still works without it. */
  private CompletableFuture<Void> onRefused(Scope scope, Throwable error) {
    if (error instanceof RefusedException && !warned) {
      warned = true;
      LOG.warn("Cannot stand in line at {}, so polling instead: {}", line.path(), error.toString());
    }
    return scope.pause(timeBetweenLooks()).thenCompose(unused -> scope.restart());
  }
}
