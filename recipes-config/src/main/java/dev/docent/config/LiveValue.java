package dev.docent.config;

import com.google.common.collect.Comparators;
import dev.docent.core.DocentException;
import dev.docent.core.InvalidValueException;
import dev.docent.core.Node;
import dev.docent.core.RefusedException;
import dev.docent.core.Subscription;
import dev.docent.core.UnavailableException;
import dev.docent.core.WatchListener;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Mailbox;
import dev.docent.core.recipe.Observer;
import dev.docent.core.recipe.Operation;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.Registration;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.parts.LocalView;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The last good value of a {@link Config}, kept up to date. All readers share one decoded object,
 * so give it an immutable type.
 *
 * <p><b>Guarantee:</b> values come in the order they were published, and end with the latest. Those
 * in a burst may be skipped. A listener hears nothing when the value is equal to its last.
 *
 * <p><b>Cost:</b> reading is local and lock-free. A change costs one read, which all watchers of
 * the path in a client share.
 *
 * <p><b>Failure:</b> the last good value stays through an outage, a rejected value or a deletion,
 * and {@link #isStale()} is true meanwhile. One that this did not hear is taken from the history.
 */
public final class LiveValue<T> implements Supplier<T>, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(LiveValue.class);
  private static final Duration WAIT_BEFORE_USING_COPY = Duration.ofSeconds(2);

  /**
   * @param problem why the ensemble's value is not the one in use
   * @param copyProblem why the local copy is not being kept
   * @param connection the one on which the node was last known to be current; 0 if it was not
   * @param judged the codec's verdict on the node's latest write; null if there is no node
   */
  record State<T>(
      @Nullable Revision<T> good,
      @Nullable DocentException problem,
      @Nullable DocentException copyProblem,
      long connection,
      Search search,
      @Nullable Verdict judged) {
    @Nullable T valueOr(@Nullable T fallback) {
      return good != null ? good.value() : fallback;
    }
  }

  /** The search of the history that a rejected value starts. */
  enum Search {
    NOT_NEEDED,
    UNDER_WAY,
    OVER
  }

  /** The outcome of one read: the node, if it exists, or an error. */
  private record Reading(Optional<Node> node, @Nullable DocentException error, long connection) {}

  private final Recipes recipes;
  private final String path;
  private final ValueFormat<T> format;
  private final @Nullable T fallback;
  private final @Nullable LocalCopy copy;
  private final LocalView<Consumer<State<T>>> view;
  private volatile State<T> state = new State<>(null, null, null, 0, Search.NOT_NEEDED, null);
  private final List<Audience<T>> audiences = new CopyOnWriteArrayList<>();
  private volatile @Nullable Reporter reporter;
  private boolean waitedForEnsemble;

  LiveValue(
      Recipes recipes,
      String path,
      ValueFormat<T> format,
      @Nullable T fallback,
      @Nullable LocalCopy copy) {
    this.recipes = recipes;
    this.path = path;
    this.format = format;
    this.fallback = fallback;
    this.copy = copy;
    view = new LocalView<>(recipes, path);
  }

  /**
   * The last good value, or else the default.
   *
   * @throws InvalidValueException if there is neither, because the published value was rejected
   * @throws UnavailableException if there is neither, because nothing is published
   */
  @Override
  public T get() {
    State<T> now = state;
    T value = now.valueOr(fallback);
    if (value != null) {
      return value;
    }
    throw now.problem != null
        ? now.problem
        : new UnavailableException(
            "Nothing is published at " + path + ". Publish a value, or use Config.withDefault.");
  }

  /** As {@link #get()}, but empty if there is no value. */
  public Optional<T> current() {
    return Optional.ofNullable(state.valueOr(fallback));
  }

  /** The last good value with its version, for {@link Config#compareAndSet(Revision, Object)}. */
  public Optional<Revision<T>> revision() {
    return Optional.ofNullable(state.good);
  }

  /** Waits until a good value has been published; empty if none is in time. */
  public Optional<T> awaitValue(Duration timeout) throws InterruptedException {
    return firstValue().optionalWithin(timeout).await();
  }

  public CompletableFuture<T> awaitValueAsync() {
    return firstValue().withoutDeadline().async();
  }

  /**
   * Whether the ensemble may hold something else: the client is cut off, the value is the local
   * copy, there is a {@link #problem()}, or this is closed. False promises no more than a working
   * watch, since a change takes a moment to arrive.
   */
  public boolean isStale() {
    State<T> now = state;
    return !view.isFollowingOn(now.connection) || now.problem != null;
  }

  /** Why the node's present content is not in use: it is rejected, deleted or unreadable. */
  public Optional<DocentException> problem() {
    return Optional.ofNullable(state.problem);
  }

  /** Reports the current value, if there is one, and each later value and problem. */
  public synchronized Subscription subscribe(WatchListener<? super T> listener) {
    Audience<T> audience = new Audience<>(listener, fallback, this::reconsider);
    Subscription subscription =
        view.subscribe(
            mailbox -> {
              audiences.add(audience);
              Consumer<State<T>> inbox = mailbox.latestOnly(audience::tell);
              inbox.accept(state);
              return inbox;
            });
    return () -> {
      subscription.close();
      audiences.remove(audience);
      reconsider();
    };
  }

  /** Stops following. The last value can still be read. */
  @Override
  public void close() {
    view.close();
  }

  /** Leaves out the value, which may be a secret. */
  @Override
  public String toString() {
    return "LiveValue of " + path;
  }

  Operation<LiveValue<T>> open() {
    return view.open(this::follow, this::opened);
  }

  void reportTo(Reporter to) {
    recipes.loop().execute(to::start);
    view.onClose(() -> recipes.loop().execute(to::stop));
    reporter = to;
    reconsider();
  }

  private void reconsider() {
    Reporter to = reporter;
    if (to != null) {
      recipes
          .loop()
          .execute(() -> Audience.verdictOf(audiences, state.judged).ifPresent(to::report));
    }
  }

  private Registration follow(Scope opening) {
    Decoder decoder = new Decoder();
    view.onClose(() -> decoder.searching.cancel(false));
    if (copy != null) {
      view.decoding().execute(() -> decoder.restore(copy));
      Duration halfTheDeadline = recipes.operationTimeout().dividedBy(2);
      opening
          .pause(Comparators.min(WAIT_BEFORE_USING_COPY, halfTheDeadline))
          .thenRun(
              () -> {
                waitedForEnsemble = true;
                view.changed();
              });
    }
    return recipes.followData(path, new Feed(Mailbox.latestOnly(view.decoding(), decoder::accept)));
  }

  private Optional<LiveValue<T>> opened() {
    State<T> now = state;
    if (now.search == Search.UNDER_WAY && !(now.good != null && waitedForEnsemble)) {
      return Optional.empty();
    }
    if (now.good == null && now.problem != null && now.connection == 0) {
      throw now.problem;
    }
    if (now.good == null && now.search == Search.OVER && fallback != null) {
      throw new InvalidValueException(
          path,
          "it is rejected, and its history does not show the last good one, which other processes may be using in place of the default. Publish a valid value.",
          now.problem);
    }
    boolean usable =
        now.connection != 0 || (now.good != null && (waitedForEnsemble || now.problem != null));
    return usable ? Optional.of(this) : Optional.empty();
  }

  private Operation<T> firstValue() {
    return view.await("get a value for " + path, () -> revision().map(Revision::value));
  }

  private void enter(State<T> next) {
    synchronized (this) {
      state = next;
      view.tell(inbox -> inbox.accept(next));
    }
    view.changed();
    reconsider();
  }

  /** Passes the follower's findings from the loop to the decoder. */
  private final class Feed implements Observer<Optional<Node>> {
    final Consumer<Reading> decoder;
    Optional<Node> latest = Optional.empty();
    long currentOn;

    Feed(Consumer<Reading> decoder) {
      this.decoder = decoder;
    }

    @Override
    public void onChange(Optional<Node> node) {
      latest = node;
      if (currentOn != 0) {
        decoder.accept(new Reading(latest, null, currentOn));
      }
    }

    @Override
    public void onCurrent() {
      currentOn = view.connection();
      decoder.accept(new Reading(latest, null, currentOn));
    }

    @Override
    public void onError(DocentException error) {
      currentOn = 0;
      decoder.accept(new Reading(latest, error, currentOn));
    }
  }

  /** Makes each next state, one at a time and off the loop. */
  private final class Decoder {
    @Nullable Revision<T> good;
    Optional<Node> judged = Optional.empty();
    boolean hasJudged;
    @Nullable DocentException objection;
    @Nullable DocentException copyProblem;
    Search search = Search.NOT_NEEDED;
    volatile CompletableFuture<?> searching = Futures.done();

    void restore(LocalCopy from) {
      try {
        Optional<StoredValue> saved = from.load();
        if (saved.isPresent()) {
          good = new Revision<>(saved.get(), format.decode(path, saved.get().data()), null);
        }
      } catch (RefusedException e) {
        LOG.warn("Starting without the local copy. {}", e.getMessage());
        copyProblem = e;
      }
      enter(new State<>(good, null, copyProblem, 0, search, null));
    }

    void accept(Reading reading) {
      if (reading.error == null && !(hasJudged && reading.node.equals(judged))) {
        hasJudged = true;
        judged = reading.node;
        searching.cancel(false);
        search = Search.NOT_NEEDED;
        objection = judge(reading.node);
      }
      DocentException problem = reading.error != null ? reading.error : objection;
      if (problem != null && !problem.equals(state.problem) && !view.hasListeners()) {
        LOG.warn("{}", problem.getMessage());
      }
      enter(new State<>(good, problem, copyProblem, reading.connection, search, verdict()));
    }

    @Nullable Verdict verdict() {
      String refusal = objection == null ? null : objection.getMessage();
      return judged.map(node -> new Verdict(Verdict.Write.of(node.stat()), refusal)).orElse(null);
    }

    /** Takes the node's value, or says why not. */
    @Nullable DocentException judge(Optional<Node> node) {
      if (node.isEmpty()) {
        return good == null
            ? null
            : new UnavailableException(
                path + " does not exist any more, so its last value stays. Publish it again.");
      }
      StoredValue stored = StoredValue.of(node.get());
      try {
        good = new Revision<>(stored, format.decode(path, stored.data()), null);
      } catch (InvalidValueException e) {
        // A node that was created empty, as a parent is, has never held a value.
        if (stored.version() != 0 || stored.content().hasRemaining()) {
          searchHistory(node.get());
        }
        return e;
      }
      save(stored);
      return null;
    }

    void searchHistory(Node rejected) {
      var lastGood = new LastGood<>(recipes, format, rejected).find(revision -> revision);
      search = Search.UNDER_WAY;
      searching = lastGood;
      lastGood.thenAcceptAsync(
          found -> {
            if (lastGood == searching && search == Search.UNDER_WAY) {
              endSearch(found);
            }
          },
          view.decoding());
    }

    void endSearch(Optional<Revision<T>> found) {
      search = Search.OVER;
      if (found.isPresent()) {
        good = found.get();
        save(good.stored());
      }
      enter(new State<>(good, state.problem, copyProblem, state.connection, search, state.judged));
    }

    // Before the value is shown, so that a restart never goes back on what the process has used.
    void save(StoredValue stored) {
      try {
        if (copy != null && copy.save(stored)) {
          copyProblem = null;
        }
      } catch (RefusedException e) {
        LOG.warn("{}", e.getMessage());
        copyProblem = e;
      }
    }
  }
}
