package dev.docent.config;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import dev.docent.core.DocentClient;
import dev.docent.core.DocentException;
import dev.docent.core.Node;
import dev.docent.core.Subscription;
import dev.docent.core.TreeChange;
import dev.docent.core.TreeListener;
import dev.docent.core.recipe.Operation;
import dev.docent.core.recipe.ZPaths;
import dev.docent.core.recipe.parts.Mirror;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * A local copy of a node and its descendants, empty ones included: the counterpart of {@code
 * CuratorCache}. For decoded values, use a {@link ConfigTree}.
 *
 * <p><b>Guarantee:</b> nothing is missed between loading and following. Each node's states come in
 * order and end with the latest. Different nodes are updated one by one, even if one transaction
 * set them. A node's stat is as of its last write: it does not follow its children or its ACL.
 *
 * <p><b>Cost:</b> reading is local. Loading and following cost what {@link DocentClient#watchTree}
 * does.
 *
 * <p><b>Failure:</b> the nodes stay during an outage, and {@link #isStale()} is true. Opening fails
 * if the root may not be read; any other such node is among the {@link #problems()}.
 */
public final class DocentCache implements AutoCloseable {
  private static final Mirror.Decoder<Node> AS_IT_IS =
      new Mirror.Decoder<>() {
        @Override
        public Optional<Node> decode(Node node, boolean hadValue) {
          return Optional.of(node);
        }

        @Override
        public boolean isNews(Node before, Node after) {
          return !before.equals(after);
        }
      };

  private final String root;
  private final Mirror<Node> mirror;

  private DocentCache(DocentClient client, String path) {
    root = path;
    mirror = new Mirror<>(client.recipes(), path, AS_IT_IS);
  }

  /** Returns once the subtree, which need not exist, is loaded. */
  public static DocentCache watch(DocentClient client, String path) throws InterruptedException {
    return watch(client, path, Integer.MAX_VALUE);
  }

  /** Keeps only so many levels below the node: 0 for the node alone, 1 for its children too. */
  public static DocentCache watch(DocentClient client, String path, int depth)
      throws InterruptedException {
    return open(client, path, depth).await();
  }

  /** Loads the subtree and {@linkplain #subscribe subscribes} the listener. */
  public static DocentCache watch(DocentClient client, String path, TreeListener listener)
      throws InterruptedException {
    requireNonNull(listener);
    DocentCache cache = watch(client, path);
    cache.subscribe(listener);
    return cache;
  }

  /** Has no deadline, so it outlasts an outage. Cancel it to give up. */
  public static CompletableFuture<DocentCache> watchAsync(DocentClient client, String path) {
    return watchAsync(client, path, Integer.MAX_VALUE);
  }

  public static CompletableFuture<DocentCache> watchAsync(
      DocentClient client, String path, int depth) {
    return open(client, path, depth).withoutDeadline().async();
  }

  /** The node at a whole path. It is read without a lock. */
  public Optional<Node> get(String path) {
    return mirror.get(ZPaths.checked(path));
  }

  /** The nodes of a {@link #snapshot()}, each parent before its children. */
  public Stream<Node> stream() {
    return snapshot().values().stream();
  }

  /** A node's children in a {@link #snapshot()}, by name. */
  public List<Node> children(String path) {
    String prefix = ZPaths.child(ZPaths.checked(path), "");
    return snapshot().subMap(prefix, prefix + Character.MAX_VALUE).values().stream()
        .filter(node -> !node.path().equals(path) && ZPaths.parent(node.path()).equals(path))
        .toList();
  }

  /** All the nodes by path, immutable. The first call after a change makes a copy. */
  public SortedMap<String, Node> snapshot() {
    return mirror.snapshot();
  }

  /** How many nodes it holds, the root included. */
  public int size() {
    return mirror.size();
  }

  /**
   * Whether the ensemble may hold something else: the client is cut off or catching up, or there
   * are {@link #problems()}.
   */
  public boolean isStale() {
    return mirror.isStale();
  }

  /** An error for each node that cannot be read at present, and so is missing or out of date. */
  public List<DocentException> problems() {
    return mirror.problems();
  }

  /** Waits until it is not {@linkplain #isStale stale}, and returns whether that came in time. */
  public boolean awaitCurrent(Duration timeout) throws InterruptedException {
    return mirror
        .await("catch up with " + root, () -> isStale() ? Optional.empty() : Optional.of(this))
        .optionalWithin(timeout)
        .await()
        .isPresent();
  }

  /** Reports each node as added, parents first, then that it is ready, then each change. */
  public Subscription subscribe(TreeListener listener) {
    return mirror.listen(
        listener,
        change ->
            change.match(TreeChange.Added::new, TreeChange.Changed::new, TreeChange.Removed::new),
        listener::onReady);
  }

  /** Stops following. The last nodes can still be read. */
  @Override
  public void close() {
    mirror.close();
  }

  @Override
  public String toString() {
    return "DocentCache of " + size() + " nodes at " + root;
  }

  private static Operation<DocentCache> open(DocentClient client, String path, int depth) {
    checkArgument(depth >= 0, "The depth must be 0 or more, but is %s", depth);
    DocentCache cache = new DocentCache(client, path);
    return cache.mirror.open(depth, name -> true, cache);
  }
}
