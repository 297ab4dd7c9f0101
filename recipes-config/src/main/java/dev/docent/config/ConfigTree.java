package dev.docent.config;

import static java.util.Objects.requireNonNull;

import dev.docent.core.Codec;
import dev.docent.core.DocentClient;
import dev.docent.core.Node;
import dev.docent.core.Subscription;
import dev.docent.core.recipe.Operation;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.ZPaths;
import dev.docent.core.recipe.parts.ChangeQueue.Change;
import dev.docent.core.recipe.parts.Mirror;
import java.util.Optional;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The values of a node and all its descendants, kept up to date. Nodes without data are folders,
 * and have no value. Histories are left out.
 *
 * <p><b>Guarantee:</b> each path's values come in order and end with the latest. Different paths
 * are updated one by one, even if one transaction set them: keep keys that must change together in
 * a {@link ConfigBundle}.
 *
 * <p><b>Cost:</b> reading is local. Loading and following cost what {@link DocentClient#watchTree}
 * does.
 *
 * <p><b>Failure:</b> a value that is rejected or emptied is reported, and the last good one stays,
 * or is taken from the node's history. All values stay during an outage.
 */
public final class ConfigTree<T> implements AutoCloseable {
  private record Values<T>(Recipes recipes, ValueFormat<T> format) implements Mirror.Decoder<T> {
    @Override
    public Optional<T> decode(Node node, boolean hadValue) {
      byte[] data = node.data();
      return data.length == 0 && !hadValue
          ? Optional.empty()
          : Optional.of(format.decode(node.path(), data));
    }

    @Override
    public @Nullable CompletableFuture<Optional<byte[]>> recall(Node node) {
      boolean mayHaveHistory = node.version() != 0 && node.stat().getNumChildren() > 0;
      return mayHaveHistory ? new LastGood<>(recipes, format, node).find(Revision::bytes) : null;
    }
  }

  private final Mirror<T> mirror;

  private ConfigTree(DocentClient client, String path, Codec<T> codec) {
    Recipes recipes = client.recipes();
    ValueFormat<T> format = new ValueFormat<>(requireNonNull(codec), false);
    mirror = new Mirror<>(recipes, path, new Values<>(recipes, format));
  }

  /** Returns once the subtree, which need not exist, is loaded. */
  public static <T> ConfigTree<T> watch(DocentClient client, String path, Codec<T> codec)
      throws InterruptedException {
    return new ConfigTree<>(client, path, codec).open().await();
  }

  /** Loads the subtree and {@linkplain #subscribe subscribes} the listener. */
  public static <T> ConfigTree<T> watch(
      DocentClient client, String path, Codec<T> codec, ConfigTreeListener<T> listener)
      throws InterruptedException {
    requireNonNull(listener);
    ConfigTree<T> tree = watch(client, path, codec);
    tree.subscribe(listener);
    return tree;
  }

  /** Has no deadline, which suits a very large subtree. Cancel it to give up. */
  public static <T> CompletableFuture<ConfigTree<T>> watchAsync(
      DocentClient client, String path, Codec<T> codec) {
    return new ConfigTree<>(client, path, codec).open().withoutDeadline().async();
  }

  /** The value at a node's whole path. It is read locally, without a lock. */
  public Optional<T> get(String path) {
    return mirror.get(ZPaths.checked(path));
  }

  /** All the values by path, immutable. The first call after a change makes a copy. */
  public SortedMap<String, T> snapshot() {
    return mirror.snapshot();
  }

  public int size() {
    return mirror.size();
  }

  /**
   * Whether the ensemble may hold something else: the client is cut off or catching up, or a node
   * is unreadable or rejected.
   */
  public boolean isStale() {
    return mirror.isStale();
  }

  /** Reports each value as added, parents first, then that it is ready, then each change. */
  public Subscription subscribe(ConfigTreeListener<T> listener) {
    return mirror.listen(listener, ConfigTree::toEvent, listener::onReady);
  }

  /** Stops following. The last values can still be read. */
  @Override
  public void close() {
    mirror.close();
  }

  @Override
  public String toString() {
    return "ConfigTree of " + size() + " values";
  }

  private Operation<ConfigTree<T>> open() {
    return mirror.open(Integer.MAX_VALUE, name -> !name.equals(History.NAME), this);
  }

  private static <T> ConfigChange<T> toEvent(Change<T> change) {
    return change.match(
        added -> new ConfigChange.Added<>(change.path(), added),
        (before, after) -> new ConfigChange.Changed<>(change.path(), before, after),
        removed -> new ConfigChange.Removed<>(change.path(), removed));
  }
}
