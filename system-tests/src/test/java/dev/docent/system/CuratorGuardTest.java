package dev.docent.system;

import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.core.Codec;
import dev.docent.core.ConflictException;
import dev.docent.core.DocentClient;
import dev.docent.core.FakeLease;
import dev.docent.core.Lease;
import dev.docent.core.LeaseGuard;
import dev.docent.core.LeaseLostException;
import dev.docent.core.Transaction;
import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;
import dev.docent.leader.LeaderLatch;
import dev.docent.lock.InterProcessMultiLock;
import dev.docent.lock.InterProcessMutex;
import dev.docent.lock.InterProcessSemaphoreV2;
import dev.docent.queue.DistributedQueue;
import dev.docent.rwlock.InterProcessReadWriteLock;
import dev.docent.shard.Shard;
import dev.docent.shard.ShardHandler;
import dev.docent.shard.Shards;
import dev.docent.sync.WorkerIds;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.api.transaction.CuratorOp;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.BadVersionException;
import org.apache.zookeeper.KeeperException.NoNodeException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;

/** Docent's leases fence the writes of Curator, of the bare client and of other sessions. */
class CuratorGuardTest {
  private static final byte[] DATA = {1};

  private static DocentClient docentUnder(Ensemble ensemble, String chroot) {
    return ensemble.closeAfter(
        DocentClient.builder(ensemble.connectString() + chroot)
            .sessionTimeout(Duration.ofSeconds(60))
            .connectTimeout(Duration.ofSeconds(60))
            .connect());
  }

  /** Sets {@code /data}, as the writer names it, behind checks that {@code checker} makes. */
  private static void write(CuratorFramework writer, CuratorFramework checker, LeaseGuard guard)
      throws Exception {
    List<CuratorOp> ops = new ArrayList<>();
    for (Transaction.Check check : guard.checks()) {
      ops.add(checker.transactionOp().check().withVersion(check.version()).forPath(check.path()));
    }
    ops.add(writer.transactionOp().setData().forPath("/data", DATA));
    writer.transaction().forOperations(ops);
  }

  @EnsembleTest
  void everyKindOfLeaseFencesCuratorUntilItPassesOn(Ensemble ensemble) throws Exception {
    DocentClient client = docentUnder(ensemble, "/app");
    CuratorFramework curator = Peers.curator(ensemble);
    curator.create().forPath("/data");
    DistributedQueue<String> queue = new DistributedQueue<>(client, "/queue", Codec.text());
    queue.put("item");
    LeaderLatch latch = ensemble.closeAfter(new LeaderLatch(client, "/election"));
    latch.start();
    BlockingQueue<Lease> shards = new LinkedBlockingQueue<>();
    ensemble.closeAfter(
        new Shards(client, "/shards", 1)
            .member("a")
            .join(
                new ShardHandler() {
                  @Override
                  public void onAssigned(Shard shard) {
                    shards.add(shard);
                  }

                  @Override
                  public Optional<byte[]> onRevoked(Shard shard) {
                    return Optional.empty();
                  }

                  @Override
                  public void onLost(Shard shard) {}
                }));
    List<Callable<Lease>> kinds =
        List.of(
            new InterProcessMutex(client, "/mutex")::acquire,
            new InterProcessReadWriteLock(client, "/rw").readLock()::acquire,
            new InterProcessReadWriteLock(client, "/rw").writeLock()::acquire,
            new InterProcessSemaphoreV2(client, "/permits", 1)::acquire,
            new InterProcessMultiLock(client, List.of("/a", "/b"))::acquire,
            new WorkerIds(client, "/ids", 1)::acquire,
            latch::await,
            shards::take,
            queue::take);

    for (Callable<Lease> kind : kinds) {
      Lease first = kind.call();
      LeaseGuard stale = first.exportGuard();
      write(curator, curator, stale);
      first.close();

      try (Lease next = kind.call()) {
        assertThatThrownBy(() -> write(curator, curator, stale), "%s", first)
            .isInstanceOfAny(NoNodeException.class, BadVersionException.class);
        assertThatThrownBy(first::exportGuard).isInstanceOf(LeaseLostException.class);
        write(curator, curator, next.exportGuard());
      }
    }
    assertThat(curator.checkExists().forPath("/data").getVersion()).isEqualTo(2 * kinds.size());
  }

  @EnsembleTest
  void aGuardReachesAcrossChrootsAndNamespacesUntilItsSessionExpires(Ensemble ensemble)
      throws Exception {
    DocentClient holder = docentUnder(ensemble, "/prod/app");
    LeaseGuard guard = new InterProcessMutex(holder, "/lock").acquire().exportGuard();
    CuratorFramework root = Peers.curator(ensemble);
    CuratorFramework inside = root.usingNamespace("prod/app");
    CuratorFramework outside = root.usingNamespace("other");
    inside.create().forPath("/data");
    outside.create().forPath("/data");
    DocentClient chrooted = docentUnder(ensemble, "/prod");
    ZooKeeper bare = ensemble.operator();
    List<Op> ops = new ArrayList<>(guard.ops());
    ops.add(Op.create("/bare", DATA, OPEN_ACL_UNSAFE, CreateMode.PERSISTENT_SEQUENTIAL));
    Transaction steps = guard.under("/prod").transaction().set("/app/data", DATA);

    write(inside, inside, guard.under(inside.getNamespace()));
    write(outside, outside.usingNamespace(null), guard);
    bare.multi(ops);
    chrooted.nodes().commit(steps);
    assertThat(root.getData().forPath("/other/data")).isEqualTo(DATA);
    assertThatThrownBy(() -> guard.under("other")).hasMessageContaining("usingNamespace(null)");
    assertThatThrownBy(() -> guard.under("/pro")).isInstanceOf(IllegalArgumentException.class);

    ensemble.expireSession(holder.sessionId());
    Peers.eventually().until(() -> bare.exists(guard.checks().get(0).path(), false) == null);

    assertThatThrownBy(() -> write(inside, inside, guard.under("prod/app")))
        .isInstanceOf(NoNodeException.class);
    assertThatThrownBy(() -> write(outside, root, guard)).isInstanceOf(NoNodeException.class);
    assertThatThrownBy(() -> bare.multi(ops)).isInstanceOf(NoNodeException.class);
    assertThatThrownBy(() -> chrooted.nodes().commit(steps)).isInstanceOf(ConflictException.class);
  }

  @Test
  void aFakeLeaseExportsTheGuardThatItIsGivenWhileItStands() {
    FakeLease lease = new FakeLease(1);
    assertThat(lease.exportGuard().under("/app").ops()).isEmpty();

    lease.setGuard(new LeaseGuard(List.of(new Transaction.Check("/app/lock", 3))));
    assertThat(lease.exportGuard().under("/app/").transaction())
        .isEqualTo(new Transaction().check("/lock", 3));

    lease.lose();
    assertThatThrownBy(lease::exportGuard).isInstanceOf(LeaseLostException.class);
  }
}
