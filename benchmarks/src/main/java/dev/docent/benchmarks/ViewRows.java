package dev.docent.benchmarks;

import static com.google.common.base.Preconditions.checkState;
import static dev.docent.benchmarks.ConfigRows.NUMBER;
import static dev.docent.benchmarks.ConfigRows.started;
import static dev.docent.benchmarks.ConfigRows.timed;
import static org.apache.zookeeper.CreateMode.EPHEMERAL;
import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;

import com.google.common.collect.Lists;
import dev.docent.config.ConfigTree;
import dev.docent.config.DocentCache;
import dev.docent.membership.GroupView;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.curator.framework.recipes.cache.CuratorCache;
import org.apache.curator.framework.recipes.cache.CuratorCacheListener;
import org.apache.curator.framework.recipes.cache.CuratorCacheListenerBuilder;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooKeeper;

/** Views of subtrees and groups, beside {@code CuratorCache}. A bare client does the writing. */
final class ViewRows {
  private static final byte[] VALUE = Arrays.copyOf(NUMBER.encode(1), 120);

  /** Returns a view once it is loaded, having checked that it found every leaf. */
  @FunctionalInterface
  private interface Loader {
    AutoCloseable load(Stage stage, Subtree subtree) throws Exception;
  }

  /** Opens a view that reports each leaf, and then each change to one. */
  @FunctionalInterface
  private interface Follower {
    AutoCloseable open(Stage stage, String path, Runnable onEvent) throws Exception;
  }

  private record Subtree(Fleet fleet, String path, List<String> leaves, int nodes)
      implements AutoCloseable {
    /** With one folder, that is the root. Each side makes its own, and keeps it for the row. */
    static Subtree of(Stage stage, int folders, int leavesEach, CreateMode mode) throws Exception {
      return stage.forAllTurns(Subtree.class, () -> create(stage, folders, leavesEach, mode));
    }

    private static Subtree create(Stage stage, int folders, int leavesEach, CreateMode mode)
        throws Exception {
      String path = stage.path() + "-subtree";
      List<Op> creates = new ArrayList<>();
      List<String> leaves = new ArrayList<>();
      creates.add(Op.create(path, new byte[0], OPEN_ACL_UNSAFE, PERSISTENT));
      for (int n = 0; n < folders; n++) {
        String folder = folders == 1 ? path : path + "/" + n;
        if (folders > 1) {
          creates.add(Op.create(folder, new byte[0], OPEN_ACL_UNSAFE, PERSISTENT));
        }
        for (int leaf = 0; leaf < leavesEach; leaf++) {
          leaves.add(folder + "/" + UUID.randomUUID());
          creates.add(Op.create(leaves.get(leaves.size() - 1), VALUE, OPEN_ACL_UNSAFE, mode));
        }
      }
      for (List<Op> some : Lists.partition(creates, 1000)) {
        stage.zooKeeper(0).multi(some);
      }
      // Both connect and catch up before any clock starts.
      stage.docent(0).nodes().sync();
      stage.curator(0).getZookeeperClient().getZooKeeper().multi(List.of(Op.check(path, -1)));
      return new Subtree(stage.fleet(), path, leaves, creates.size());
    }

    @Override
    public void close() {
      fleet.deleteSubtree(path);
    }
  }

  private ViewRows() {}

  static List<Row> all() {
    return List.of(
        timed(
            "config, a 10-node subtree loaded and closed",
            stage -> loadSmall(stage, ViewRows::configTree),
            stage -> loadSmall(stage, ViewRows::curatorCache)),
        loading("config, nodes of an 18,000-node directory loaded", ViewRows::configTree, 1, 18_000)
            .aimingFor(10),
        loading("config, nodes of a 100,000-node subtree loaded", ViewRows::configTree, 100, 1000),
        loading("cache, nodes of 1,000 folders of 4 loaded", ViewRows::cache, 1000, 4),
        changes("cache, a change seen among 10 nodes", 10),
        changes("cache, a change seen among 2,000 nodes", 2000),
        joins("membership, a join seen in a group of 1,000", 1000),
        joins("membership, a join seen in a group of 6,000", 6000));
  }

  private static Row loading(String name, Loader docent, int folders, int leavesEach) {
    return Row.besideCurator(
        name,
        stage -> load(stage, docent, folders, leavesEach),
        stage -> load(stage, ViewRows::curatorCache, folders, leavesEach));
  }

  private static Row changes(String name, int leaves) {
    return timed(
        name,
        stage -> change(stage, ViewRows::followCache, leaves),
        stage -> change(stage, ViewRows::followCuratorCache, leaves));
  }

  private static Row joins(String name, int members) {
    return timed(
            name,
            stage -> join(stage, ViewRows::followGroup, members),
            stage -> join(stage, ViewRows::followCuratorCache, members))
        .aimingFor(0.95);
  }

  private static Sample load(Stage stage, Loader loader, int folders, int leavesEach)
      throws Exception {
    int quickFolders = Math.min(folders, Math.max(1, 4000 / leavesEach));
    Subtree subtree = Subtree.of(stage, stage.size(folders, quickFolders), leavesEach, PERSISTENT);
    return stage.once(subtree.leaves.size(), () -> stage.closeAfter(loader.load(stage, subtree)));
  }

  private static Sample loadSmall(Stage stage, Loader loader) throws Exception {
    Subtree subtree = Subtree.of(stage, 1, 10, PERSISTENT);
    return stage.repeat(1, n -> () -> loader.load(stage, subtree).close()).inMilliseconds();
  }

  /** From the write until the observer has heard of it. */
  private static Sample change(Stage stage, Follower follower, int leaves) throws Exception {
    Subtree subtree = Subtree.of(stage, 1, leaves, PERSISTENT);
    Semaphore heard = follow(stage, follower, subtree);
    AtomicInteger turn = new AtomicInteger();
    Stage.Step change =
        () -> {
          int n = turn.incrementAndGet();
          stage.zooKeeper(0).setData(subtree.leaves.get(n % leaves), NUMBER.encode(n), -1);
          Stage.await(heard, 1);
        };
    return stage.repeat(1, n -> change).inMilliseconds();
  }

  /** From the create until the observer has heard of it. */
  private static Sample join(Stage stage, Follower follower, int members) throws Exception {
    Subtree group = Subtree.of(stage, 1, members, EPHEMERAL);
    Semaphore heard = follow(stage, follower, group);
    ZooKeeper writer = stage.zooKeeper(0);
    int newcomers = stage.size(400, 150);
    List<Op> leaving = new ArrayList<>();
    Sample sample =
        stage.once(
            newcomers,
            () -> {
              for (int n = 0; n < newcomers; n++) {
                String path = group.path + "/new-" + n;
                leaving.add(Op.delete(writer.create(path, VALUE, OPEN_ACL_UNSAFE, EPHEMERAL), -1));
                Stage.await(heard, 1);
              }
            });
    writer.multi(leaving);
    Stage.await(heard, newcomers);
    return sample.inMilliseconds();
  }

  private static Semaphore follow(Stage stage, Follower follower, Subtree subtree)
      throws Exception {
    Semaphore heard = new Semaphore(0);
    stage.closeAfter(follower.open(stage, subtree.path, heard::release));
    Stage.await(heard, subtree.leaves.size());
    return heard;
  }

  private static AutoCloseable configTree(Stage stage, Subtree subtree) throws Exception {
    ConfigTree<Integer> tree = ConfigTree.watch(stage.docent(0), subtree.path, NUMBER);
    checkState(tree.size() == subtree.leaves.size(), "values are missing");
    return tree;
  }

  private static AutoCloseable cache(Stage stage, Subtree subtree) throws Exception {
    DocentCache cache = DocentCache.watch(stage.docent(0), subtree.path);
    checkState(cache.size() == subtree.nodes, "nodes are missing");
    return cache;
  }

  private static AutoCloseable curatorCache(Stage stage, Subtree subtree) throws Exception {
    CuratorCache cache = loaded(stage, subtree.path, CuratorCacheListener.builder());
    checkState(cache.size() == subtree.nodes, "nodes are missing");
    return cache;
  }

  private static AutoCloseable followCache(Stage stage, String path, Runnable onEvent)
      throws InterruptedException {
    return DocentCache.watch(
        stage.docent(0), path, change -> unlessRoot(path, change.node().path(), onEvent));
  }

  private static AutoCloseable followGroup(Stage stage, String path, Runnable onEvent)
      throws InterruptedException {
    return GroupView.watch(stage.docent(0), path, change -> onEvent.run());
  }

  private static AutoCloseable followCuratorCache(Stage stage, String path, Runnable onEvent)
      throws InterruptedException {
    return loaded(
        stage,
        path,
        CuratorCacheListener.builder()
            .forAll(
                (type, before, after) ->
                    unlessRoot(path, (after == null ? before : after).getPath(), onEvent)));
  }

  /** It goes on listing after it has reported the last node, and that must not be timed later. */
  private static CuratorCache loaded(Stage stage, String path, CuratorCacheListenerBuilder listener)
      throws InterruptedException {
    Semaphore loaded = new Semaphore(0);
    CuratorCache cache =
        started(
            CuratorCache.build(stage.curator(0), path),
            listener.forInitialized(loaded::release).build());
    Stage.await(loaded, 1);
    return cache;
  }

  private static void unlessRoot(String root, String path, Runnable onEvent) {
    if (!path.equals(root)) {
      onEvent.run();
    }
  }
}
