package dev.docent.membership;

import static java.util.Objects.requireNonNull;

import dev.docent.core.DocentClient;
import dev.docent.core.DocentException;
import dev.docent.core.NodeOptions;
import dev.docent.core.Subscription;
import dev.docent.core.recipe.Layout;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.ZPaths;
import dev.docent.core.recipe.parts.Subscriptions;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.zookeeper.CreateMode;
import org.jspecify.annotations.Nullable;

/**
 * A node of any kind, at any path, that is kept in place across sessions.
 *
 * <p><b>Guarantee:</b> until it is closed, the node is put back with its latest data whenever its
 * session expires or someone deletes or overwrites it. An expiring node is renewed in time. A
 * sequential one gets a new number each time that it is created. It adopts a lasting node that it
 * finds, if its own kind is lasting, and waits for any other to go.
 *
 * <p><b>Cost:</b> three round trips to create it or set its data, and one watch.
 *
 * <p><b>Failure:</b> it keeps trying, and {@link #problem()} says what is in the way. Having the
 * node grants nothing: to own something, take a lease.
 */
public final class PersistentNode implements AutoCloseable {
  private final Recipes recipes;
  private final Presence presence;

  /** Nothing is sent until {@link #start()}. */
  public PersistentNode(DocentClient client, String path, byte[] data, NodeOptions options) {
    recipes = client.recipes();
    String checked =
        options.mode().isSequential() ? ZPaths.checked(path, true) : ZPaths.checkedBelowRoot(path);
    presence = new Presence(recipes, checked, data, options);
  }

  /**
   * Curator's form, for the modes that need no TTL. Missing parents are created as containers.
   *
   * @param useProtection whether the name starts with {@code _c_<uuid>-}, as Curator's then does
   */
  public PersistentNode(
      DocentClient client, CreateMode mode, boolean useProtection, String path, byte[] data) {
    this(
        client,
        useProtection ? tagged(client, ZPaths.checked(path, mode.isSequential())) : path,
        data,
        new NodeOptions(mode, null, null, CreateMode.CONTAINER));
  }

  /**
   * Begins to keep the node, without waiting for the ensemble.
   *
   * @throws IllegalStateException if it was started or closed before
   */
  public void start() {
    presence.start().awaitUninterruptibly();
  }

  /**
   * Waits until the node has been in place once, and returns whether it was in time. It keeps
   * trying in any case.
   *
   * @throws dev.docent.core.RefusedException if the ensemble refuses the node, or another live
   *     process has it for more than twice the session timeout
   * @throws dev.docent.core.ConflictException if its parent is missing and is not to be created
   */
  public boolean waitForInitialCreate(long time, TimeUnit unit) throws InterruptedException {
    Duration limit = Duration.ofNanos(unit.toNanos(time));
    return presence.firstPlaced().optionalWithin(limit).await().isPresent();
  }

  /** The same with no time limit. It completes with the node's path. */
  public CompletableFuture<String> waitForInitialCreateAsync() {
    return presence.firstPlaced().async();
  }

  /** The path of its latest node, number included; null before the first, and once closed. */
  public @Nullable String getActualPath() {
    return presence.lastPath().orElse(null);
  }

  /** Reports {@link #getActualPath()} if there is one, and again each time the node is put back. */
  public Subscription addListener(Consumer<String> listener) {
    requireNonNull(listener, "listener");
    return Subscriptions.subscribe(
        recipes, mailbox -> presence.followPlacements(mailbox.latestOnly(listener)));
  }

  /** Whether the client is connected and the node was in place when last seen. */
  public boolean isInPlace() {
    return presence.isPresent();
  }

  /** What keeps it from putting the node in place. */
  public Optional<DocentException> problem() {
    return presence.problem();
  }

  /** A copy of the data that it was last given. */
  public byte[] getData() {
    return presence.wanted().clone();
  }

  /**
   * Replaces the data. Once started, it returns when the node holds that or later data. If the call
   * times out, the data is still written when it can be.
   */
  public void setData(byte[] data) throws InterruptedException {
    presence.set(data, Presence.NO_CHECK).await();
  }

  public CompletableFuture<Void> setDataAsync(byte[] data) {
    return presence.set(data, Presence.NO_CHECK).async();
  }

  /**
   * Deletes the node, of whatever kind, unless it has children. It returns once that is done, or at
   * once when disconnected; the node then goes when the connection returns. Closing only the client
   * leaves a lasting node where it is.
   */
  @Override
  public void close() {
    presence.leave().awaitUninterruptibly();
  }

  public CompletableFuture<Void> closeAsync() {
    return presence.leave().async(left -> null);
  }

  private static String tagged(DocentClient client, String path) {
    String tag = Layout.tag(client.recipes().newId());
    return ZPaths.child(ZPaths.parent(path), tag + ZPaths.name(path));
  }
}
