package dev.docent.core.recipe.parts;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableSortedMap;
import com.google.common.collect.Maps;
import dev.docent.core.DocentException;
import dev.docent.core.InvalidValueException;
import dev.docent.core.Node;
import dev.docent.core.Subscription;
import dev.docent.core.TreeChange;
import dev.docent.core.WatchListener;
import dev.docent.core.recipe.FollowedTree;
import dev.docent.core.recipe.NodeId;
import dev.docent.core.recipe.Observer;
import dev.docent.core.recipe.Operation;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.ZPaths;
import dev.docent.core.recipe.parts.ChangeQueue.Change;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A decoded copy of a subtree, by path, with listeners. A node whose data is rejected keeps its own
 * last good value. Safe on any thread.
 */
public final class Mirror<T> {
  private static final Logger LOG = LoggerFactory.getLogger(Mirror.class);

  /** Nodes to decode in one task during the first load, when no listener can be kept waiting. */
  private static final int LOADING_RUN = 256;

  /** Reads one node, off the loop. */
  @FunctionalInterface
  public interface Decoder<T> {
    /** Empty if the node is only structure. Throws to reject its data. */
    Optional<T> decode(Node node, boolean hadValue);

    /**
     * For a node that gave no value: looks for good data that it held before, which a copy that was
     * not there to hear it lacks. Null if there is nowhere to look.
     */
    default @Nullable CompletableFuture<Optional<byte[]>> recall(Node node) {
      return null;
    }

    /** Whether listeners are to hear of a write. */
    default boolean isNews(Node before, Node after) {
      return !before.buffer().equals(after.buffer());
    }
  }

  private record Entry<T>(Node node, T value) {}

  private record Derived<R>(long edition, R value) {}

  private record Audience<T>(ChangeQueue<Entry<T>> changes, ChangeQueue<DocentException> errors) {}

  private final Recipes recipes;
  private final String path;
  private final Decoder<T> decoder;
  private final LocalView<Audience<T>> view;
  private final Map<String, Entry<T>> entries = new ConcurrentHashMap<>();
  private final Map<String, DocentException> problems = new ConcurrentHashMap<>();
  private final Map<String, CompletableFuture<?>> recalls = new ConcurrentHashMap<>();
  private final AtomicReference<@Nullable DocentException> blindness = new AtomicReference<>();
  private final AtomicReference<@Nullable DocentException> failedRead = new AtomicReference<>();
  private final Supplier<SortedMap<String, T>> snapshot = derived(all -> all);
  private final AtomicLong edition = new AtomicLong();
  private volatile Supplier<List<DocentException>> readErrors = List::of;
  private volatile long currentOn;

  public Mirror(Recipes recipes, String path, Decoder<T> decoder) {
    this.recipes = recipes;
    this.path = ZPaths.checked(path);
    this.decoder = decoder;
    view = new LocalView<>(recipes, path);
    view.onClose(() -> recalls.values().forEach(recall -> recall.cancel(false)));
  }

  /**
   * Loads the subtree and then follows it. It fails if the root cannot be read.
   *
   * @param depth how many levels below the root to follow
   * @param owner the result
   */
  public <R> Operation<R> open(int depth, Predicate<String> followsName, R owner) {
    return view.open(
        opening -> new Feed(depth, followsName).follower,
        () -> {
          DocentException error = blindness.get();
          if (error != null) {
            throw error;
          }
          return currentOn != 0 && recalls.isEmpty() ? Optional.of(owner) : Optional.empty();
        });
  }

  /**
   * Waits until the probe, which runs on the loop, finds something in a copy that is current but
   * for nodes that are unreadable or rejected.
   */
  public <R> Operation<R> await(String what, Supplier<Optional<R>> probe) {
    return view.await(what, () -> isFollowing() ? probe.get() : Optional.empty());
  }

  public Optional<T> get(String nodePath) {
    return Optional.ofNullable(entries.get(nodePath)).map(Entry::value);
  }

  public int size() {
    return entries.size();
  }

  /** Immutable, and the same object until something changes. */
  public SortedMap<String, T> snapshot() {
    return snapshot.get();
  }

  /** Something computed from a snapshot, again only after a change. */
  public <R> Supplier<R> derived(Function<SortedMap<String, T>, R> derive) {
    AtomicReference<@Nullable Derived<R>> last = new AtomicReference<>();
    return () -> {
      Derived<R> known = last.get();
      return known != null && known.edition == edition.get() ? known.value : renew(last, derive);
    };
  }

  private synchronized <R> R renew(
      AtomicReference<@Nullable Derived<R>> last, Function<SortedMap<String, T>, R> derive) {
    Derived<R> known = last.get();
    if (known == null || known.edition != edition.get()) {
      var all = ImmutableSortedMap.copyOf(Maps.transformValues(entries, Entry::value));
      known = new Derived<>(edition.get(), derive.apply(all));
      last.set(known);
    }
    return known.value;
  }

  /**
   * Whether the copy may differ from the tree: it is behind, or a node is unreadable or rejected.
   */
  public boolean isStale() {
    return !isFollowing() || failedRead.get() != null || !problems.isEmpty();
  }

  /** Why each node that is unreadable or rejected at present is. */
  public List<DocentException> problems() {
    return Stream.concat(readErrors.get().stream(), new TreeMap<>(problems).values().stream())
        .toList();
  }

  private boolean isFollowing() {
    return view.isFollowingOn(currentOn) && blindness.get() == null && recalls.isEmpty();
  }

  /**
   * Reports each value and each standing problem, then calls {@code onReady}, then reports changes.
   */
  public synchronized <E> Subscription listen(
      WatchListener<E> listener, Function<Change<T>, E> toEvent, Runnable onReady) {
    return view.subscribe(
        mailbox -> {
          ChangeQueue<Entry<T>> changes =
              new ChangeQueue<>(mailbox, c -> news(c).map(toEvent).ifPresent(listener::onChange));
          ChangeQueue<DocentException> errors =
              new ChangeQueue<>(mailbox, error -> listener.onError(requireNonNull(error.after())));
          new TreeMap<>(entries).forEach((p, entry) -> changes.add(new Change<>(p, null, entry)));
          problems.forEach((p, error) -> errors.add(new Change<>(p, null, error)));
          readErrors.get().forEach(error -> errors.add(new Change<>(keyOf(error), null, error)));
          changes.afterPending(onReady);
          return new Audience<>(changes, errors);
        });
  }

  public void close() {
    view.close();
  }

  private Optional<Change<T>> news(Change<Entry<T>> change) {
    Entry<T> before = change.before();
    Entry<T> after = change.after();
    if (before != null && after != null && !decoder.isNews(before.node, after.node)) {
      return Optional.empty();
    }
    return Optional.of(
        new Change<>(
            change.path(),
            before == null ? null : before.value,
            after == null ? null : after.value));
  }

  private void accept(Change<Node> change) {
    String nodePath = change.path();
    Node node = change.after();
    CompletableFuture<Optional<byte[]>> recall =
        decode(nodePath, node) || node == null ? null : decoder.recall(node);
    CompletableFuture<?> overtaken =
        recall == null ? recalls.remove(nodePath) : recalls.put(nodePath, recall);
    if (overtaken != null) {
      overtaken.cancel(false);
    }
    if (recall != null && node != null) {
      recall.thenAcceptAsync(
          earlier -> {
            if (recall == recalls.get(nodePath)) {
              earlier.ifPresent(data -> replay(data, node));
              recalls.remove(nodePath);
              view.changed();
            }
          },
          view.decoding());
    }
    // Waiters look on the loop, which is busy loading, and none can succeed before that ends.
    if (currentOn != 0) {
      view.changed();
    }
  }

  /** Decodes a write that was missed, and then the node's present data again. */
  private void replay(byte[] missed, Node node) {
    Entry<T> known = entries.get(node.path());
    if (known == null || !known.node.buffer().equals(ByteBuffer.wrap(missed))) {
      decode(node.path(), new Node(node.path(), missed, node.stat()));
      decode(node.path(), node);
    }
  }

  /** Returns whether the node gave a value. */
  private boolean decode(String nodePath, @Nullable Node node) {
    Entry<T> known = entries.get(nodePath);
    // A deletion that was merged with the creation after it still ends the old node's value.
    boolean hadValue = node != null && known != null && NodeId.same(known.node.stat(), node.stat());
    Optional<Entry<T>> entry;
    try {
      entry =
          node == null
              ? Optional.empty()
              : decoder.decode(node, hadValue).map(value -> new Entry<>(node, value));
    } catch (RuntimeException | Error e) {
      DocentException error =
          e instanceof InvalidValueException named ? named : new InvalidValueException(nodePath, e);
      if (known != null && !hadValue) {
        put(nodePath, null);
      }
      reject(nodePath, error);
      return false;
    }
    put(nodePath, entry.orElse(null));
    return entry.isPresent();
  }

  private synchronized void put(String nodePath, @Nullable Entry<T> entry) {
    edition.incrementAndGet();
    Entry<T> before = entry == null ? entries.remove(nodePath) : entries.put(nodePath, entry);
    problems.remove(nodePath);
    if (before != null || entry != null) {
      view.tell(audience -> audience.changes.add(new Change<>(nodePath, before, entry)));
    }
  }

  private synchronized void reject(String nodePath, DocentException error) {
    problems.put(nodePath, error);
    report(nodePath, error);
  }

  /** An error in reading names its node only in its message. */
  private static String keyOf(DocentException error) {
    return error.toString();
  }

  /** A listener that is behind hears only the latest error of each key. */
  private synchronized void report(String key, DocentException error) {
    if (!view.hasListeners()) {
      LOG.warn("{}", error.getMessage());
    }
    view.tell(audience -> audience.errors.add(new Change<>(key, null, error)));
  }

  /** Takes the follower's findings from the loop to the decoder. */
  private final class Feed implements Observer<TreeChange> {
    final ChangeQueue<Node> found =
        new ChangeQueue<>(
            view.decoding(), Mirror.this::accept, () -> currentOn == 0 ? LOADING_RUN : 1);
    final FollowedTree follower;

    Feed(int depth, Predicate<String> followsName) {
      follower = recipes.followTree(path, depth, followsName, this);
      readErrors = follower::errors;
    }

    @Override
    public void onChange(TreeChange event) {
      found.add(TreeDelivery.toChange(event));
    }

    @Override
    public void onError(DocentException error) {
      failedRead.set(error);
      if (follower.isBlind()) {
        blindness.set(error);
        view.changed();
      }
      view.decoding().execute(() -> report(keyOf(error), error));
    }

    @Override
    public void onCurrent() {
      long connection = view.connection();
      DocentException overcome = follower.errors().isEmpty() ? failedRead.get() : null;
      DocentException cured = blindness.get();
      found.afterPending(
          () -> {
            blindness.compareAndSet(cured, null);
            failedRead.compareAndSet(overcome, null);
            currentOn = connection;
            view.changed();
          });
    }
  }
}
