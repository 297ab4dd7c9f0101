package dev.docent.core.internal.kit;

import dev.docent.core.internal.session.Call;
import dev.docent.core.internal.session.Session;
import dev.docent.core.internal.session.SessionEnded;
import dev.docent.core.internal.watch.Watch;
import dev.docent.core.internal.watch.Watches;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.Registration;
import dev.docent.core.recipe.Watched;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.zookeeper.Watcher.Event.EventType;

/** A reading made of watches, which all end when one of them fires. */
final class Watching extends Reading implements Watched {
  private final Frame frame;
  private final List<Registration> watches = new ArrayList<>(2);
  private final CompletableFuture<Change> changed = Futures.pending();
  private final Registration untilScopeEnds;
  private int unread;

  private Watching(Frame frame, Session session) {
    super(frame, session);
    this.frame = frame;
    untilScopeEnds = frame.call.onDone(this::cancel);
  }

  static CompletableFuture<Watched> start(Frame frame, Session session, Query query) {
    return session.whenConnected(
        () -> frame.call.isDone() ? Call.over() : new Watching(frame, session).arm(session, query));
  }

  @Override
  public boolean hasChanged() {
    return changed.isDone() || !isOfOnePiece();
  }

  @Override
  public CompletableFuture<Change> next() {
    if (!changed.isDone() && !frame.call.mayWait()) {
      frame.call.giveUp();
    }
    return changed;
  }

  @Override
  public void onChange(Consumer<Change> listener) {
    Futures.on(changed, listener, error -> {});
  }

  @Override
  public void cancel() {
    stopWatching();
    if (!changed.isDone()) {
      changed.completeExceptionally(Call.endedError());
    }
  }

  private CompletableFuture<Watched> arm(Session session, Query query) {
    freshen(session, query);
    CompletableFuture<Watched> read = Futures.pending();
    unread = query.parts().size();
    for (Query.Part part : query.parts()) {
      Futures.on(
          arm(Watches.of(session), part, query.watchesMissing()),
          unused -> {
            if (--unread == 0) {
              if (changed.isDone()) {
                stopWatching();
              }
              read.complete(this);
            }
          },
          error -> {
            read.completeExceptionally(error);
            cancel();
          });
    }
    return frame.call.until(read, Registration.NONE);
  }

  private CompletableFuture<Void> arm(Watches source, Query.Part part, boolean evenIfMissing) {
    String path = part.path();
    Consumer<EventType> listener = type -> onEvent(path, type);
    return switch (part.kind()) {
      case STAT -> keep(source.existence(path, listener)).thenAccept(s -> lookedUp(path, s));
      case DATA ->
          keep(evenIfMissing ? source.data(path, listener) : source.dataIfPresent(path, listener))
              .thenAccept(node -> found(path, node));
      case CHILDREN ->
          keep(evenIfMissing
                  ? source.children(path, listener)
                  : source.childrenIfPresent(path, listener))
              .thenAccept(listing -> listed(path, listing));
    };
  }

  private <T> CompletableFuture<T> keep(Watch<T> watch) {
    watches.add(watch);
    return watch.result();
  }

  // A cancelled watch never gives its result, so those still being read are left until they have.
  private void onEvent(String path, EventType type) {
    if (unread == 0) {
      stopWatching();
    }
    if (type == EventType.None) {
      changed.completeExceptionally(new SessionEnded());
    } else {
      changed.complete(new Change(path, type));
    }
  }

  private void stopWatching() {
    untilScopeEnds.cancel();
    watches.forEach(Registration::cancel);
    watches.clear();
  }
}
