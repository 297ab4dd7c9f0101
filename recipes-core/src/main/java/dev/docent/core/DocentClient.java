package dev.docent.core;

import dev.docent.core.internal.kit.ClientRecipes;
import dev.docent.core.internal.session.Kernel;
import dev.docent.core.internal.write.NodeOperations;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.ZPaths;
import dev.docent.core.recipe.parts.Subscriptions;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * A connection to a ZooKeeper ensemble. Share one between all the threads and recipes of a process.
 *
 * <p>It reconnects by itself, and opens a new session when one expires. Leases end with their
 * session; watches carry on in the next and report what changed meanwhile.
 *
 * <p>Watches promise the latest state, in order, but not every step on the way. Those on one path
 * share one watch on the server, which is removed with the last of them.
 */
public final class DocentClient implements AutoCloseable {
  private final Kernel kernel;
  private final NodeOperations operations;
  private final Recipes recipes;

  DocentClient(Kernel kernel) {
    this.kernel = kernel;
    this.recipes = new ClientRecipes(kernel);
    this.operations = new NodeOperations(kernel, kernel.settings().operationTimeout());
  }

  /**
   * Connects with the default settings.
   *
   * @param connectString {@code host:port} pairs with commas between, then an optional {@code
   *     /chroot}
   * @throws UnavailableException if no server answers within 10 seconds
   */
  public static DocentClient connect(String connectString) {
    return builder(connectString).connect();
  }

  public static DocentClientBuilder builder(String connectString) {
    return new DocentClientBuilder(connectString);
  }

  public Nodes nodes() {
    return new Nodes(operations);
  }

  public AsyncNodes asyncNodes() {
    return new AsyncNodes(operations);
  }

  /** The kit on which recipes are written, for one of your own. */
  public Recipes recipes() {
    return recipes;
  }

  /** Reports the node as it is now, empty if it is missing, and again whenever it changes. */
  public Subscription watchData(String path, WatchListener<Optional<Node>> listener) {
    return Subscriptions.data(recipes, ZPaths.checked(path), listener);
  }

  /** Reports the node's children as they are now, and again whenever they change. */
  public Subscription watchChildren(String path, WatchListener<ChildrenChange> listener) {
    return Subscriptions.children(recipes, ZPaths.checked(path), listener);
  }

  /**
   * Reports the node and all its descendants as added, then each change to them.
   *
   * <p><b>Cost:</b> a copy of each node in memory, and a read for each change. Under 50 nodes, up
   * to two reads and two watches for each; from there on one watch, and siblings share reads.
   */
  public Subscription watchTree(String path, TreeListener listener) {
    return Subscriptions.tree(recipes, ZPaths.checked(path), listener);
  }

  public ConnectionState state() {
    return kernel.state();
  }

  /** Reports each later change of {@link #state()}, in order. */
  public Subscription onStateChange(Consumer<ConnectionState> listener) {
    return Subscriptions.state(recipes, listener);
  }

  /** Waits until connected, and returns whether that happened in time. */
  public boolean awaitConnected(Duration timeout) throws InterruptedException {
    return kernel
        .operation("connect", call -> call.session().thenApply(session -> true))
        .within(timeout)
        .orElse(false)
        .await();
  }

  /** The id of the current session; 0 while there is none. */
  public long sessionId() {
    return kernel.sessionId();
  }

  /** The session timeout that the ensemble granted; the one asked for while there is no session. */
  public Duration sessionTimeout() {
    return kernel.sessionTimeout();
  }

  /**
   * Ends the session, which frees its locks and deletes its ephemeral nodes. Leases are lost, and
   * pending calls fail: with {@link IllegalStateException}, unless there is more to say, such as
   * that the outcome of a write is unknown. If the ensemble does not confirm within two seconds,
   * the session is left to time out.
   */
  @Override
  public void close() {
    kernel.close();
  }

  /** Closes the client without waiting. The future completes when {@link #close()} would return. */
  public CompletableFuture<Void> closeAsync() {
    return kernel.closeAsync();
  }
}
