package dev.docent.sync;

import static dev.docent.sync.Succession.SUCCESSOR;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.Node;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.Watched;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.zookeeper.Watcher.Event.EventType;

/** One wait at a latch. It hears of an opening from the marker, or finds it counted at a look. */
final class LatchWait {
  /**
   * A wait that outlasts this also watches {@code open}, which shows the openings that have no
   * marker for it, such as one from another count. Watching it at once would cost two requests.
   */
  private static final Duration BRIEF = Duration.ofMillis(100);

  private final String path;
  private final int count;
  private final String marker;
  private final String open;
  private boolean hasLooked;
  private Optional<Node> seen = Optional.empty();

  LatchWait(String path, int count, String marker, String open) {
    this.path = path;
    this.count = count;
    this.marker = marker;
    this.open = open;
  }

  /** Each look ends with its connection, since watches cannot tell all that happens without one. */
  CompletableFuture<Boolean> run(Scope s) {
    return s.attemptUnbroken(this::look);
  }

  private CompletableFuture<Boolean> look(Scope s) {
    return watch(s, Query.stat(marker).latest())
        .applyToEither(
            s.pause(BRIEF).thenCompose(v -> watch(s, Query.stat(open))), Function.identity())
        .thenCompose(opened -> opened ? completedFuture(true) : s.restart());
  }

  /** Completes with true at an opening, and with false if it takes another look to tell. */
  private CompletableFuture<Boolean> watch(Scope s, Query sign) {
    // Ahead of the read, so that no opening falls between them.
    CompletableFuture<Watched> watching = s.watch(sign);
    CompletableFuture<Boolean> opened = Futures.pending();
    // Any other change waits for the read, which the next look needs to compare with.
    watching.thenAccept(
        watched ->
            watched.onChange(
                change -> {
                  if (isOpening(change)) {
                    opened.complete(true);
                  }
                }));
    Futures.relay(
        s.get(path)
            .thenCompose(
                node ->
                    !s.isOver() && hasOpened(node)
                        ? completedFuture(true)
                        : watching.thenCompose(Watched::next).thenApply(this::isOpening)),
        opened);
    return opened;
  }

  private boolean isOpening(Watched.Change change) {
    return change.path().equals(marker) && change.type() == EventType.NodeCreated;
  }

  private boolean hasOpened(Optional<Node> node) {
    LatchState now = LatchState.of(path, count, node.map(Node::data));
    boolean meanwhile = hasLooked && node.isPresent() && now.openings() > knownIn(node.get());
    hasLooked = true;
    seen = node;
    return now.left() == 0 || meanwhile;
  }

  /** How many of that node's openings came before this wait. */
  private long knownIn(Node node) {
    return switch (seen.map(s -> Succession.of(s.stat(), node.stat())).orElse(SUCCESSOR)) {
      case SAME -> LatchState.of(path, count, seen.map(Node::data)).openings();
      case SUCCESSOR -> 0;
      case PREDECESSOR -> Long.MAX_VALUE;
    };
  }
}
