package dev.docent.shard;

import static dev.docent.shard.Fleet.bytes;
import static dev.docent.shard.Fleet.checkpointOf;
import static dev.docent.shard.Fleet.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.cluster.Interception;
import dev.docent.cluster.Link;
import dev.docent.core.DocentClient;
import dev.docent.core.LeaseGuard;
import dev.docent.core.LeaseLostException;
import dev.docent.core.Node;
import dev.docent.core.Transaction;
import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;
import dev.docent.harness.FaultSweep;
import dev.docent.shard.Fleet.Worker;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.data.ACL;

/** Leases, checkpoints and handlers, when things go wrong. */
class HandOverTest {
  @EnsembleTest
  void aMemberThatIsCutOffLosesItsShardsBeforeAnotherGetsThemAndLaterRejoins(Ensemble ensemble)
      throws Exception {
    Fleet fleet = new Fleet(ensemble, 2);
    Worker a = fleet.join("a");
    Link link = ensemble.newLink();
    DocentClient client =
        ensemble.closeAfter(
            DocentClient.builder(link.connectString())
                .sessionTimeout(Duration.ofSeconds(2))
                .connect());
    Worker b = fleet.join(new Shards(client, Fleet.PATH).member());
    fleet.awaitCounts(List.of(a, b), 1, 1);
    Shard stale = b.member.shards().get(0);
    stale.saveCheckpoint(bytes("41"));
    assertThat(fleet.shards.isHeldWith(stale.number(), stale.token())).isTrue();

    link.blackhole();
    fleet.awaitCounts(List.of(a, b), 2, 0);

    assertThat(b.calls).endsWith("lost " + stale.number());
    assertThat(checkpointOf(a.running.get(stale.number()))).isEqualTo("41");
    assertThat(fleet.shards.isHeldWith(stale.number(), stale.token())).isFalse();
    link.heal();
    fleet.awaitCounts(List.of(a, b), 1, 1);
    assertThatThrownBy(() -> stale.saveCheckpoint(bytes("42")))
        .isInstanceOf(LeaseLostException.class);
  }

  @EnsembleTest
  void theLastCheckpointCommitsWithTheReleaseAndTheOldLeaseIsFenced(Ensemble ensemble)
      throws Exception {
    Fleet fleet = new Fleet(ensemble, 1);
    Worker a = fleet.join("a");
    fleet.awaitCounts(List.of(a), 1);
    Shard first = a.running.get(0);
    assertThat(first.checkpoint()).isEmpty();
    first.saveCheckpointAsync(bytes("1"));
    first.saveCheckpointAsync(bytes("2")).get();
    assertThat(checkpointOf(first)).isEqualTo("2");

    LeaseGuard exported = first.exportGuard();
    ensemble.operator().multi(exported.ops());

    a.member.drain();

    assertThatThrownBy(() -> ensemble.operator().multi(exported.ops()))
        .isInstanceOf(KeeperException.BadVersionException.class);
    DocentClient reader = fleet.connect(ensemble.newLink());
    Node checkpoint = reader.nodes().get("/shards/checkpoints/0").orElseThrow();
    String name = reader.nodes().children("/shards/fleet").get(0);
    assertThat(checkpoint.stat().getMzxid())
        .isLessThanOrEqualTo(
            reader.nodes().get("/shards/fleet/" + name).orElseThrow().stat().getMzxid());
    assertThat(a.calls).containsExactly("assigned 0", "revoked 0");
    assertThatThrownBy(() -> first.commit(new Transaction().create("/late", new byte[0])))
        .isInstanceOf(LeaseLostException.class);
    Worker b = fleet.join("b");
    fleet.awaitCounts(List.of(b), 1);
    assertThat(checkpointOf(b.running.get(0))).isEqualTo("left by " + first.token());
  }

  @EnsembleTest
  void aHangingHandlerLosesOnlyItsOwnShardAtTheDeadline(Ensemble ensemble) throws Exception {
    Fleet fleet = new Fleet(ensemble, 4);
    CountDownLatch hang = new CountDownLatch(1);
    Worker a =
        fleet.new Worker() {
          @Override
          public Optional<byte[]> onRevoked(Shard shard) throws Exception {
            if (shard.number() == 0) {
              hang.await();
            }
            return super.onRevoked(shard);
          }
        };
    fleet.join(fleet.shards.member().handOverTimeout(Duration.ofSeconds(1)), a);
    fleet.awaitCounts(List.of(a), 4);

    a.member.drain();
    Worker b = fleet.join("b");
    fleet.awaitCounts(List.of(b), 4);

    assertThat(checkpointOf(b.running.get(0))).isEqualTo("none");
    assertThat(checkpointOf(b.running.get(1))).startsWith("left by");
    eventually().until(() -> a.failures.size() == 1);
    assertThat(a.failures.get(0)).isInstanceOf(TimeoutException.class);
    hang.countDown();
    eventually().until(() -> a.calls.contains("lost 0"));
  }

  @EnsembleTest
  void aHangingHandlerHoldsUpNoOtherShardOfAGeneratedIdThatCloses(Ensemble ensemble)
      throws Exception {
    Fleet fleet = new Fleet(ensemble, 6);
    Worker b = fleet.join("b");
    Semaphore mayStop = new Semaphore(2);
    Worker a =
        fleet.new Worker() {
          @Override
          public Optional<byte[]> onRevoked(Shard shard) throws Exception {
            mayStop.acquire();
            return super.onRevoked(shard);
          }
        };
    fleet.join(fleet.shards.member().handOverTimeout(Duration.ofMinutes(2)), a);
    fleet.awaitCounts(List.of(a, b), 3, 3);

    CompletableFuture<Void> closed = a.member.closeAsync();

    try {
      fleet.awaitCounts(List.of(a, b), 1, 5);
      assertThat(closed).isNotDone();
    } finally {
      mayStop.release();
    }
    closed.get();
  }

  @EnsembleTest
  void aHandlerMayStartADrainButNotWaitForOne(Ensemble ensemble) throws Exception {
    Fleet fleet = new Fleet(ensemble, 1);
    CompletableFuture<ShardMember> self = new CompletableFuture<>();
    CompletableFuture<CompletableFuture<Void>> drain = new CompletableFuture<>();
    Worker a =
        fleet.new Worker() {
          @Override
          public void onAssigned(Shard shard) throws Exception {
            assertThatThrownBy(self.get()::drain).hasMessageContaining("cannot wait");
            drain.complete(self.get().drainAsync());
          }

          @Override
          public void onFailure(Shard shard, Throwable cause) {
            drain.completeExceptionally(cause);
          }
        };
    self.complete(fleet.join(fleet.shards.member(), a).member);

    drain.get().get();
    assertThat(a.calls).containsExactly("revoked 0");
  }

  @EnsembleTest
  void aHandlerMaySaveWhileItsClientCloses(Ensemble ensemble) throws Exception {
    Fleet fleet = new Fleet(ensemble, 1);
    DocentClient client = fleet.connect(ensemble.newLink());
    Worker a =
        fleet.new Worker() {
          @Override
          public Optional<byte[]> onRevoked(Shard shard) throws Exception {
            shard.saveCheckpoint(bytes("flushed"));
            return Optional.empty();
          }
        };
    fleet.join(new Shards(client, Fleet.PATH, 1).member(), a);
    fleet.awaitCounts(List.of(a), 1);

    client.close();

    Worker b = fleet.join("b");
    fleet.awaitCounts(List.of(b), 1);
    assertThat(checkpointOf(b.running.get(0))).isEqualTo("flushed");
    assertThatThrownBy(() -> a.running.get(0).saveCheckpoint(bytes("late")))
        .isInstanceOf(LeaseLostException.class);
  }

  @EnsembleTest
  void handOversAreBoundedAndDoNotAwaitAMemberThatCrashed(Ensemble ensemble) throws Exception {
    Fleet fleet = new Fleet(ensemble, 8);
    Worker a = fleet.join("a");
    Link link = ensemble.newLink();
    Semaphore revoking = new Semaphore(0);
    Worker b =
        fleet.new Worker() {
          @Override
          public Optional<byte[]> onRevoked(Shard shard) throws Exception {
            revoking.release();
            shard.whenLost().toCompletableFuture().get();
            return Optional.empty();
          }
        };
    fleet.join(fleet.over(link).member().maxHandOvers(2).handOverTimeout(Duration.ofHours(1)), b);
    fleet.awaitCounts(List.of(a, b), 4, 4);

    CompletableFuture<Void> drained = b.member.drainAsync();
    revoking.acquire(2);
    ensemble.expireSession(link);

    eventually().until(() -> a.running.size() == 8);
    drained.get();
    assertThat(revoking.availablePermits()).isZero();
  }

  @EnsembleTest
  void aClaimThatIsDelayedPastAChangeOfPlanFails(Ensemble ensemble) throws Exception {
    Fleet fleet = new Fleet(ensemble, 6);
    Worker a = fleet.join("a");
    fleet.awaitCounts(List.of(a), 6);
    Link link = ensemble.newLink();
    Interception claim =
        link.holdRequestsFrom(request -> request.toString().contains("MULTI [SET_DATA"));
    Worker b = fleet.join(fleet.over(link).member("b"));
    claim.await();

    Worker c = fleet.join(fleet.shards.member().weight(100));
    // The one shard that rounding may leave to another is a's, since ties go to the first id.
    eventually().until(() -> a.running.size() + c.running.size() == 6 && c.running.size() >= 5);
    link.release();
    b.member.drain();

    assertThat(b.calls).isEmpty();
  }

  @EnsembleTest
  void aFailingStartIsReportedAndRetriedWithBackOff(Ensemble ensemble) throws Exception {
    Fleet fleet = new Fleet(ensemble, 3);
    List<Long> tries = new CopyOnWriteArrayList<>();
    Worker a =
        fleet.new Worker() {
          @Override
          public void onAssigned(Shard shard) throws Exception {
            super.onAssigned(shard);
            if (shard.number() == 1 && tries.add(System.nanoTime()) && tries.size() < 3) {
              throw new IOException("no disk");
            }
          }
        };
    fleet.join(fleet.shards.member(), a);

    eventually().until(() -> tries.size() == 3 && a.failures.size() == 2);

    fleet.awaitCounts(List.of(a), 3);
    assertThat(fleet.newGrants()).as("the others started once").isEqualTo(5);
    assertThat(a.calls).allMatch(call -> call.startsWith("assigned"));
    assertThat(a.failures).allMatch(failure -> failure.getMessage().equals("no disk"));
    assertThat(Duration.ofNanos(tries.get(2) - tries.get(1))).isGreaterThan(Duration.ofMillis(500));
  }

  @EnsembleTest
  void aHandlerMayCloseItsShardOrItsMember(Ensemble ensemble) throws Exception {
    Fleet fleet = new Fleet(ensemble, 1);
    CompletableFuture<ShardMember> self = new CompletableFuture<>();
    Worker a =
        fleet.new Worker() {
          @Override
          public void onAssigned(Shard shard) throws Exception {
            super.onAssigned(shard);
            (calls.size() == 1 ? shard : (AutoCloseable) self.get()).close();
          }
        };
    self.complete(fleet.join(fleet.shards.member(), a).member);

    eventually().until(() -> a.calls.size() == 3);
    assertThat(a.calls).containsExactly("assigned 0", "assigned 0", "revoked 0");
  }

  @EnsembleTest
  void closingTheClientStoresTheCheckpoints(Ensemble ensemble) throws Exception {
    Fleet fleet = new Fleet(ensemble, 2);
    DocentClient client = fleet.connect(ensemble.newLink());
    Worker a = fleet.join(new Shards(client, Fleet.PATH, 2).member());
    fleet.awaitCounts(List.of(a), 2);

    client.close();

    Worker b = fleet.join("b");
    fleet.awaitCounts(List.of(a, b), 0, 2);
    assertThat(b.running.values()).allMatch(shard -> checkpointOf(shard).startsWith("left by"));
  }

  @EnsembleTest
  void aCheckpointThatIsRefusedHoldsUpNoShard(Ensemble ensemble) throws Exception {
    Fleet fleet = new Fleet(ensemble, 3);
    Worker a = fleet.join("a");
    fleet.awaitCounts(List.of(a), 3);
    a.running.get(1).saveCheckpoint(bytes("old"));
    ensemble.operator().setACL("/shards/checkpoints/1", ZooDefs.Ids.READ_ACL_UNSAFE, -1);

    a.member.close();

    Worker b = fleet.join("b");
    fleet.awaitCounts(List.of(b), 3);
    assertThat(b.running.values().stream().map(shard -> checkpointOf(shard).substring(0, 3)))
        .containsExactly("lef", "old", "lef");
    eventually().until(() -> a.failures.size() == 1);
  }

  @EnsembleTest
  void aCheckpointThatCannotBeReadHoldsUpOnlyItsOwnShard(Ensemble ensemble) throws Exception {
    Fleet fleet = new Fleet(ensemble, 3);
    Worker a = fleet.join("a");
    fleet.awaitCounts(List.of(a), 3);
    a.member.close();
    ACL adminOnly = new ACL(ZooDefs.Perms.ADMIN, ZooDefs.Ids.ANYONE_ID_UNSAFE);
    ensemble.operator().setACL("/shards/checkpoints/1", Arrays.asList(adminOnly), -1);

    Worker b = fleet.join("b");

    eventually().until(() -> b.running.size() == 2 && !b.errors.isEmpty());
    assertThat(b.running).containsOnlyKeys(0, 2);
    assertThat(b.errors.get(0)).contains("Shard 1 cannot start", "/shards/checkpoints/1");
    ensemble.operator().setACL("/shards/checkpoints/1", ZooDefs.Ids.OPEN_ACL_UNSAFE, -1);
    fleet.awaitCounts(List.of(b), 3);
    assertThat(checkpointOf(b.running.get(1))).startsWith("left by");
  }

  @EnsembleTest
  void aLostRequestOrReplyCostsNoLeaseAndNoCheckpoint(Ensemble ensemble) {
    FaultSweep.on(ensemble)
        .run(
            trial -> {
              DocentClient client = trial.closeAfter(DocentClient.connect(trial.connectString()));
              Shards shards = new Shards(client, Fleet.PATH, 1);
              Worker a = new Fleet(shards).new Worker();
              trial.underFault(
                  () -> {
                    try (ShardMember member = shards.member().join(a)) {
                      eventually().until(() -> a.running.size() == 1);
                      Shard shard = member.shard(0).orElseThrow();
                      shard.saveCheckpoint(bytes("1"));
                      assertThat(shards.isHeldWith(0, shard.token())).isTrue();
                    }
                  });
              assertThat(a.calls).containsExactly("assigned 0", "revoked 0");
              assertThat(client.nodes().get("/shards/checkpoints/0").orElseThrow().text())
                  .startsWith("left by");
            });
  }
}
