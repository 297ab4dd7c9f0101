package dev.docent.core.internal.session;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.Transaction;
import dev.docent.core.internal.runtime.Driver;
import dev.docent.core.internal.session.Pipeline.Reply;
import dev.docent.core.internal.settings.Settings;
import dev.docent.core.recipe.Committed;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Listing;
import dev.docent.core.recipe.Permissions;
import dev.docent.core.recipe.ZPaths;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.zookeeper.AddWatchMode;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.OpResult.GetChildrenResult;
import org.apache.zookeeper.Watcher.WatcherType;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/**
 * One attempt at each of ZooKeeper's requests. Requests are sent, carried out and answered in the
 * order of the calls, but one may fail with {@link ConnectionLost} while the next succeeds.
 */
public final class Wire {
  /** What one request read, in the order that was asked for. */
  public record State(List<Optional<Node>> nodes, List<Optional<Listing>> listings) {}

  private static final byte[] NO_DATA = {};

  private final Settings settings;
  private final Pipeline pipeline;
  private final Ephemerals ephemerals;

  private final LargeValues largeValues = new LargeValues(this);
  private CompletableFuture<?> latest = Futures.done();

  Wire(Session session, Pipeline pipeline) {
    this.settings = session.kernel().settings();
    this.pipeline = pipeline;
    ephemerals = new Ephemerals(session, settings);
  }

  public Ephemerals ephemerals() {
    return ephemerals;
  }

  public PacketLimit limit() {
    return pipeline.limit();
  }

  /** Creates a node, but not its parents. */
  public CompletableFuture<Node> create(String path, byte[] data, NodeOptions options) {
    return commit(List.of(new Transaction.Create(path, data, options)))
        .thenApply(
            done -> new Node(done.created(0).orElseThrow(), data, done.stat(0).orElseThrow()));
  }

  public CompletableFuture<Void> delete(String path, int version) {
    return Futures.discard(commit(List.of(new Transaction.Delete(path, version))));
  }

  /** Commits a transaction, without creating parents. */
  public CompletableFuture<Committed> commit(Transaction transaction) {
    return commit(transaction.steps());
  }

  private CompletableFuture<Committed> commit(List<Transaction.Step> steps) {
    return Futures.attempt(() -> commit(steps, Requests.checkSize(settings, steps)));
  }

  /** For steps whose size has been checked. */
  public CompletableFuture<Committed> commit(List<Transaction.Step> steps, long bytes) {
    if (steps.isEmpty()) {
      return CompletableFuture.completedFuture(new Committed(List.of()));
    }
    String path = steps.get(steps.size() - 1).path();
    return ephemerals.track(steps, () -> send(path, bytes, new Commit(settings, steps)));
  }

  /**
   * Reads many nodes in one request, from one state of the tree. It sets no watches. Keep the data
   * that it returns well under the client's {@code maxReplyBytes}.
   */
  public CompletableFuture<List<Optional<Node>>> getAll(List<String> paths) {
    return readAll(paths, List.of()).thenApply(State::nodes);
  }

  /** As {@link #getAll}, and lists the children of some of those nodes. */
  public CompletableFuture<State> readAll(List<String> paths, List<String> parents) {
    return largeValues.reading(paths, () -> sendReadAll(paths, parents));
  }

  private CompletableFuture<State> sendReadAll(List<String> paths, List<String> parents) {
    List<Op> ops = new ArrayList<>(paths.size() + parents.size());
    paths.forEach(path -> ops.add(Op.getData(toServer(path))));
    parents.forEach(path -> ops.add(Op.getChildren(toServer(path))));
    long bytes =
        Stream.concat(paths.stream(), parents.stream())
            .mapToLong(path -> Requests.weighStep(settings, path))
            .sum();
    String first = paths.isEmpty() ? ZPaths.ROOT : paths.get(0);
    return send(
        first,
        bytes,
        (driver, reply) -> {
          Requests.checkSize(settings, first, bytes);
          driver.multi(
              ops,
              (rc, p, c, results) ->
                  reply.answer(
                      results == null ? rc : Code.OK.intValue(),
                      () -> state(reply, paths, parents, results)),
              null);
        });
  }

  /** The paths of this session's ephemeral nodes that start with the prefix. */
  public CompletableFuture<List<String>> ownEphemerals(String prefix) {
    return send(
        prefix,
        (driver, reply) ->
            driver.getEphemerals(
                toServer(prefix),
                (rc, c, paths) ->
                    reply.answer(
                        rc, () -> paths.stream().map(settings.servers()::fromServer).toList()),
                null));
  }

  public CompletableFuture<Permissions> acl(String path) {
    return send(
        path,
        (driver, reply) ->
            driver.getACL(
                toServer(path),
                null,
                (rc, p, c, acl, stat) -> reply.answer(rc, () -> new Permissions(acl, stat)),
                null));
  }

  /** Waits until this server has what its leader has. A deposed leader can answer it too. */
  public CompletableFuture<Void> sync() {
    return perform(ZPaths.ROOT, this::sync);
  }

  /** A write that changes nothing. A quorum logs it even if the check fails, so that is ignored. */
  public CompletableFuture<Void> confirmQuorum() {
    return perform(ZPaths.ROOT, this::confirmQuorum);
  }

  /** As {@link #sync()}, ahead of the requests that wait to be sent. */
  CompletableFuture<Boolean> heartbeat() {
    return pipeline.sendFirst(this::sync);
  }

  /** As {@link #confirmQuorum()}, ahead of the requests that wait to be sent. */
  CompletableFuture<Boolean> renewal() {
    return pipeline.sendFirst(this::confirmQuorum);
  }

  private void sync(Driver driver, Reply<Boolean> reply) {
    reply.throughLeader();
    driver.sync(toServer(ZPaths.ROOT), (rc, p, c) -> reply.answer(rc, () -> true), null);
  }

  private void confirmQuorum(Driver driver, Reply<Boolean> reply) {
    reply.throughQuorum();
    driver.multi(
        List.of(Op.check(toServer(ZPaths.ROOT), Transaction.ANY_VERSION)),
        (rc, p, c, results) -> {
          boolean logged = rc == Code.NONODE.intValue() || rc == Code.NOAUTH.intValue();
          reply.answer(logged ? Code.OK.intValue() : rc, () -> true);
        },
        null);
  }

  public CompletableFuture<Optional<Node>> get(String path, boolean watch) {
    return largeValues.reading(List.of(path), () -> sendGet(path, watch));
  }

  private CompletableFuture<Optional<Node>> sendGet(String path, boolean watch) {
    return send(
        path,
        (driver, reply) ->
            driver.getData(
                toServer(path),
                watch,
                (rc, p, c, data, stat) ->
                    reply.answer(orMissing(rc), () -> node(reply, path, rc, data, stat)),
                null));
  }

  public CompletableFuture<Optional<Stat>> stat(String path, boolean watch) {
    return send(
        path,
        (driver, reply) ->
            driver.exists(
                toServer(path),
                watch,
                (rc, p, c, stat) -> answerIfPresent(reply, rc, () -> stat),
                null));
  }

  public CompletableFuture<Optional<Listing>> children(String path, boolean watch) {
    return send(
        path,
        (driver, reply) ->
            driver.getChildren(
                toServer(path),
                watch,
                (rc, p, c, names, stat) ->
                    answerIfPresent(reply, rc, () -> listing(reply, names, stat)),
                null));
  }

  public CompletableFuture<Void> setAcl(String path, List<ACL> acl, int version) {
    long bytes = Requests.weighPath(settings, path) + Requests.weighAcl(settings, acl);
    return Futures.discard(
        this.<Boolean>send(
            path,
            bytes,
            (driver, reply) -> {
              Requests.checkSize(settings, path, bytes);
              driver.setACL(
                  toServer(path),
                  new ArrayList<>(acl),
                  version,
                  (rc, p, c, stat) -> reply.answer(rc, () -> true),
                  null);
            }));
  }

  /** Creates the chroot or one of its ancestors, given as the server names it. */
  CompletableFuture<Void> createChroot(String serverPath) {
    return perform(
        serverPath,
        (driver, reply) ->
            driver.create(
                serverPath,
                NO_DATA,
                Requests.aclOf(settings, ZPaths.ROOT, NodeOptions.persistent()),
                CreateMode.PERSISTENT,
                (rc, p, c, name, stat) ->
                    reply.answer(
                        rc, () -> true, code -> Replies.errorOf(code, serverPath, 0, true)),
                null,
                Requests.ttlOf(NodeOptions.persistent())));
  }

  /** Sets a watch on a node and its descendants, which stays for the rest of this connection. */
  public CompletableFuture<Void> watchRecursively(String path) {
    return perform(
        path,
        (driver, reply) ->
            driver.addWatch(
                toServer(path),
                AddWatchMode.PERSISTENT_RECURSIVE,
                (rc, p, c) -> reply.answer(rc, () -> true),
                null));
  }

  /** Needless without a connection, since watches end with it. */
  public void removeWatch(String path, WatcherType type) {
    pipeline.<Boolean>send(
        path,
        Requests.weighPath(settings, path),
        (driver, reply) ->
            driver.removeAllWatches(
                toServer(path), type, true, (rc, p, c) -> reply.answer(rc, () -> true), null));
  }

  /** The answer to the latest request, if that is still to come. */
  Optional<CompletableFuture<?>> lastAwaited() {
    return latest.isDone() ? Optional.empty() : Optional.of(latest);
  }

  private CompletableFuture<Void> perform(String path, BiConsumer<Driver, Reply<Boolean>> request) {
    return Futures.discard(send(path, request));
  }

  private <T> CompletableFuture<T> send(String path, BiConsumer<Driver, Reply<T>> request) {
    return send(path, 0, request);
  }

  private <T> CompletableFuture<T> send(
      String path, long bytes, BiConsumer<Driver, Reply<T>> request) {
    try {
      long pathBytes = Requests.weighPath(settings, path);
      Requests.checkSize(settings, path, pathBytes);
      CompletableFuture<T> answer = pipeline.send(path, Math.max(bytes, pathBytes), request);
      latest = answer;
      return answer;
    } catch (RuntimeException e) {
      return failedFuture(e);
    }
  }

  private static <T> void answerIfPresent(Reply<Optional<T>> reply, int rc, Supplier<T> value) {
    reply.answer(
        orMissing(rc),
        () -> rc == Code.OK.intValue() ? Optional.of(value.get()) : Optional.empty());
  }

  private static int orMissing(int rc) {
    return rc == Code.NONODE.intValue() ? Code.OK.intValue() : rc;
  }

  private State state(
      Reply<?> reply, List<String> paths, List<String> parents, List<OpResult> answers) {
    List<Optional<Node>> nodes = new ArrayList<>(paths.size());
    for (String path : paths) {
      if (nodes.size() == answers.size()) {
        throw largeValues.refusal(path);
      }
      nodes.add(node(reply, path, answers.get(nodes.size())));
    }
    List<Optional<Listing>> listings = new ArrayList<>(parents.size());
    for (String parent : parents) {
      // A node that could be read can be listed.
      OpResult answer = answers.get(paths.size() + listings.size());
      Optional<Listing> listing =
          nodes
              .get(paths.indexOf(parent))
              .map(node -> listing(reply, ((GetChildrenResult) answer).getChildren(), node.stat()));
      listings.add(Listings.withinLimit(parent, listing, settings.zooKeeper().maxReplyBytes()));
    }
    return new State(nodes, listings);
  }

  private Optional<Node> node(Reply<?> reply, String path, OpResult answer) {
    return answer instanceof OpResult.GetDataResult read
        ? node(reply, path, Code.OK.intValue(), read.getData(), read.getStat())
        : node(reply, path, ((OpResult.ErrorResult) answer).getErr(), null, null);
  }

  private Optional<Node> node(
      Reply<?> reply, String path, int rc, byte @Nullable [] data, @Nullable Stat stat) {
    Optional<Node> found = Optional.empty();
    if (rc == Code.OK.intValue()) {
      if (stat == null) {
        throw largeValues.refusal(path);
      }
      reply.read(stat.getDataLength());
      found = Optional.of(new Node(path, Objects.requireNonNullElse(data, NO_DATA), stat));
    } else if (rc != Code.NONODE.intValue()) {
      throw Replies.errorOf(Code.get(rc), path, 0, false);
    }
    ephemerals.onRead(path, found);
    return found;
  }

  private static Listing listing(Reply<?> reply, List<String> names, Stat stat) {
    reply.read(names.isEmpty() ? 0 : (long) names.size() * names.get(0).length());
    return Listings.withoutKeeper(names, stat);
  }

  private String toServer(String path) {
    return settings.servers().toServer(path);
  }
}
