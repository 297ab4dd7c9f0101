package dev.docent.core.internal.watch;

import dev.docent.core.DocentException;
import dev.docent.core.Node;
import dev.docent.core.RefusedException;
import dev.docent.core.TreeChange;
import dev.docent.core.internal.session.Call;
import dev.docent.core.internal.session.Kernel;
import dev.docent.core.internal.session.Session;
import dev.docent.core.internal.session.SessionEnded;
import dev.docent.core.recipe.FollowedTree;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Listing;
import dev.docent.core.recipe.Observer;
import dev.docent.core.recipe.Registration;
import dev.docent.core.recipe.Signal;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.zookeeper.Watcher.Event.EventType;
import org.jspecify.annotations.Nullable;

/**
 * Watches that renew themselves, after each event and in each new session. They report the state at
 * the start, and then whenever it differs. Observers of one path share its reads.
 */
public final class Followers {
  static final Duration PAUSE_AFTER_ERROR = Duration.ofSeconds(2);

  private final Kernel kernel;
  private final Map<String, Follower<Optional<Node>>> ofData = new HashMap<>();
  private final Map<String, Follower<Optional<Listing>>> ofChildren = new HashMap<>();

  public Followers(Kernel kernel) {
    this.kernel = kernel;
  }

  public Registration data(String path, Observer<Optional<Node>> observer) {
    return follow(ofData, path, (w, l) -> w.data(path, l), Optional::equals, observer);
  }

  public Registration children(String path, Observer<Optional<Listing>> observer) {
    return follow(ofChildren, path, (w, l) -> w.children(path, l), Followers::areSame, observer);
  }

  private static boolean areSame(Optional<Listing> one, Optional<Listing> other) {
    Sighting first = one.map(Sighting::of).orElse(Sighting.MISSING);
    return first.eventBy(other.map(Sighting::of).orElse(Sighting.MISSING)).isEmpty();
  }

  /** The observer hears nothing until this has returned. */
  public FollowedTree tree(
      String path, int depth, Predicate<String> followsName, Observer<TreeChange> observer) {
    TreeFollower follower = new TreeFollower(kernel, path, depth, followsName, observer);
    kernel.loop().execute(follower::walk);
    return follower;
  }

  private <T> Registration follow(
      Map<String, Follower<T>> table,
      String path,
      BiFunction<Watches, Consumer<EventType>, Watch<T>> read,
      BiPredicate<T, T> same,
      Observer<T> observer) {
    Follower<T> known = table.get(path);
    Follower<T> follower = known != null ? known : new Follower<>(kernel, read, same);
    table.put(path, follower);
    Registration subscription = follower.subscribe(observer);
    if (known == null) {
      follower.refresh();
    }
    return () -> {
      subscription.cancel();
      if (follower.readings.isEmpty() && table.remove(path, follower)) {
        follower.call.end();
      }
    };
  }

  /** What one read found, and on which connection that was last known to hold. */
  private record Reading<T>(@Nullable T state, @Nullable DocentException error, Connection on) {}

  private record Connection(Session session, int number) {
    static Connection of(Session session) {
      return new Connection(session, session.connection());
    }

    boolean stands() {
      return session.isConnected() && session.connection() == number;
    }
  }

  private static final class Follower<T> {
    final Call call;
    final BiFunction<Watches, Consumer<EventType>, Watch<T>> read;
    final BiPredicate<T, T> same;
    final Signal<Reading<T>> readings = new Signal<>();
    Registration watch = Registration.NONE;
    Registration onRearmed = Registration.NONE;
    CompletableFuture<Void> retry = Futures.done();

    /** Null while a newer state is being read. */
    @Nullable Reading<T> current;

    Follower(
        Kernel kernel,
        BiFunction<Watches, Consumer<EventType>, Watch<T>> read,
        BiPredicate<T, T> same) {
      this.call = kernel.background();
      this.read = read;
      this.same = same;
      call.onDone(() -> watch.cancel());
      call.onDone(() -> onRearmed.cancel());
    }

    Registration subscribe(Observer<T> observer) {
      Subscriber<T> subscriber = new Subscriber<>(observer, same);
      Registration subscription = readings.each(subscriber::accept);
      if (current != null && current.error != null) {
        // Its cause may have gone since, and a newcomer is not to fail on old news.
        retry.complete(null);
      } else if (current != null) {
        subscriber.accept(current);
      }
      return subscription;
    }

    void refresh() {
      current = null;
      call.session().thenAccept(this::readIn);
    }

    void readIn(Session session) {
      Watch<T> next = read.apply(Watches.of(session), event -> refresh());
      watch = next;
      onRearmed.cancel();
      onRearmed = Watches.of(session).rechecks().onRearmed(() -> confirm(session));
      Futures.on(
          next.result(),
          state -> publish(new Reading<>(state, null, Connection.of(session))),
          error -> {
            if (error instanceof SessionEnded) {
              refresh();
            } else {
              retry = call.pause(PAUSE_AFTER_ERROR);
              retry.thenRun(this::refresh);
              publish(new Reading<>(null, asDocentException(error), Connection.of(session)));
            }
          });
    }

    void confirm(Session session) {
      if (current != null) {
        publish(new Reading<>(current.state, current.error, Connection.of(session)));
      }
    }

    void publish(Reading<T> reading) {
      current = reading;
      readings.fire(reading);
    }
  }

  /** Tells one observer only what is news to it. */
  private static final class Subscriber<T> {
    final Observer<T> observer;
    final BiPredicate<T, T> same;
    @Nullable T told;
    @Nullable Connection currentOn;
    boolean failing;

    Subscriber(Observer<T> observer, BiPredicate<T, T> same) {
      this.observer = observer;
      this.same = same;
    }

    void accept(Reading<T> reading) {
      if (reading.error != null && !failing) {
        currentOn = null;
        observer.onError(reading.error);
      }
      failing = reading.error != null;
      if (reading.state == null) {
        return;
      }
      if (told == null || !same.test(told, reading.state)) {
        told = reading.state;
        observer.onChange(reading.state);
      }
      if (!reading.on.equals(currentOn) && reading.on.stands()) {
        currentOn = reading.on;
        observer.onCurrent();
      }
    }
  }

  public static DocentException asDocentException(Throwable error) {
    return error instanceof DocentException known
        ? known
        : new RefusedException("A watch could not read: " + error, error);
  }
}
