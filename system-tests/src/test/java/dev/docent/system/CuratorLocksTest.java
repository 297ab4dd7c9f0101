package dev.docent.system;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import dev.docent.core.Contender;
import dev.docent.core.DocentClient;
import dev.docent.core.InterProcessLock;
import dev.docent.core.Lease;
import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;
import dev.docent.lock.InterProcessMultiLock;
import dev.docent.lock.InterProcessMutex;
import dev.docent.lock.InterProcessSemaphoreMutex;
import dev.docent.lock.InterProcessSemaphoreV2;
import dev.docent.lock.LockBreaker;
import dev.docent.lock.LocksByKey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.recipes.locks.Revoker;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.BeforeEach;

/** Curator's semaphores, multi-lock and revocation beside ours. */
class CuratorLocksTest {
  private static final String PATH = "/locks/mixed";

  private Ensemble ensemble;
  private CuratorFramework curator;
  private DocentClient docent;

  @BeforeEach
  void connect(Ensemble started) {
    ensemble = started;
    curator = Peers.curator(ensemble);
    docent = Peers.docent(ensemble);
  }

  @EnsembleTest
  void semaphoresCountEachOthersPermitsAlsoAfterTheParentsWereReaped() throws Exception {
    var theirs =
        new org.apache.curator.framework.recipes.locks.InterProcessSemaphoreV2(curator, PATH, 3);
    InterProcessSemaphoreV2 ours = new InterProcessSemaphoreV2(docent, PATH, 3);
    for (int round = 0; round < 2; round++) {
      var theirOne = theirs.acquire();
      Lease ourTwo = ours.acquire(2);
      assertThat(theirs.acquire(100, MILLISECONDS)).isNull();
      assertThat(ours.tryAcquire(Duration.ofMillis(100))).isEmpty();
      assertThat(theirs.getParticipantNodes()).hasSize(3);

      CompletableFuture<Lease> waiting = ours.acquireAsync();
      theirOne.close();
      waiting.get().close();
      ourTwo.close();
      Peers.reap(ensemble, PATH + "/leases");
      Peers.reap(ensemble, PATH + "/locks");
    }
  }

  @EnsembleTest
  void aCuratorProcessThatWaitsWithItsPermitMadeIsNoHolder() throws Exception {
    var theirs =
        new org.apache.curator.framework.recipes.locks.InterProcessSemaphoreV2(curator, PATH, 1);
    InterProcessSemaphoreV2 ours = new InterProcessSemaphoreV2(docent, PATH, 1);
    Lease held = ours.acquire();

    var waiting = Peers.inBackground(theirs::acquire);
    Awaitility.await().until(() -> docent.nodes().children(PATH + "/leases").size() == 2);

    assertThat(ours.holders()).map(Contender::token).containsExactly(held.token());
    held.close();
    waiting.get();
    assertThat(ours.holders()).hasSize(1);
  }

  @EnsembleTest
  void curatorsLocksStillWorkOnAPathWhoseDataIsKept() throws Exception {
    var mutex = new org.apache.curator.framework.recipes.locks.InterProcessMutex(curator, PATH);
    var readWrite =
        new org.apache.curator.framework.recipes.locks.InterProcessReadWriteLock(curator, PATH);
    mutex.acquire();
    docent.nodes().set(PATH, new byte[] {42});
    mutex.release();
    ensemble.reapNow();

    for (var lock : List.of(mutex, readWrite.readLock(), readWrite.writeLock())) {
      assertThat(lock.acquire(30_000, MILLISECONDS)).isTrue();
      lock.release();
    }
    assertThat(curator.getData().forPath(PATH)).containsExactly(42);
  }

  @EnsembleTest
  void aZeroTimeoutLeavesAPermitForEachCuratorProcessAtTheGate() throws Exception {
    var gate =
        new org.apache.curator.framework.recipes.locks.InterProcessMutex(curator, PATH + "/locks");
    InterProcessSemaphoreV2 ours = new InterProcessSemaphoreV2(docent, PATH, 3);
    gate.acquire();

    assertThat(ours.tryAcquire(3, Duration.ZERO)).isEmpty();
    assertThat(ours.tryAcquire(2, Duration.ZERO)).isPresent();
    assertThat(ours.tryAcquire(1, Duration.ZERO)).isEmpty();
  }

  @EnsembleTest
  void aMixedFleetFillsASemaphoreButNeverOverfillsIt() throws Exception {
    int limit = 3;
    AtomicInteger inUse = new AtomicInteger();
    AtomicInteger most = new AtomicInteger();
    var theirs =
        new org.apache.curator.framework.recipes.locks.InterProcessSemaphoreV2(
            curator, PATH, limit);
    InterProcessSemaphoreV2 ours = new InterProcessSemaphoreV2(docent, PATH, limit);
    List<Future<Boolean>> fleet = new ArrayList<>();

    for (int member = 0; member < 6; member++) {
      boolean isCurator = member % 2 == 0;
      int permits = isCurator ? 1 : 1 + member / 2;
      fleet.add(
          Peers.inBackground(
              () -> {
                for (int turn = 0; turn < 12; turn++) {
                  try (AutoCloseable held = isCurator ? theirs.acquire() : ours.acquire(permits)) {
                    most.accumulateAndGet(inUse.addAndGet(permits), Math::max);
                    ours.availablePermits();
                    inUse.addAndGet(-permits);
                  }
                }
                return true;
              }));
    }

    for (Future<Boolean> member : fleet) {
      member.get();
    }
    assertThat(most).hasValue(limit);
  }

  @EnsembleTest
  void semaphoreMutexesExcludeEachOther() throws Exception {
    assertMutualExclusion(
        new org.apache.curator.framework.recipes.locks.InterProcessSemaphoreMutex(curator, PATH),
        new InterProcessSemaphoreMutex(docent, PATH));
  }

  @EnsembleTest
  void multiLocksThatShareAPathExcludeEachOther() throws Exception {
    assertMutualExclusion(
        new org.apache.curator.framework.recipes.locks.InterProcessMultiLock(
            curator, List.of(PATH + "/b", PATH + "/c")),
        new InterProcessMultiLock(docent, List.of(PATH + "/a", PATH + "/b")));
  }

  @EnsembleTest
  void aKeyExcludesCuratorsMutexOnItsPath() throws Exception {
    assertMutualExclusion(
        curatorsMutex(PATH + "/order-17"), new LocksByKey(docent, PATH).forKey("order-17"));
  }

  @EnsembleTest
  void mutexesRevokeEachOther() throws Exception {
    var theirs = curatorsMutex(PATH);
    InterProcessMutex ours = new InterProcessMutex(docent, PATH);
    CountDownLatch asked = new CountDownLatch(1);
    theirs.makeRevocable(lock -> asked.countDown());
    ours.makeRevocable(Lease::close);
    theirs.acquire();
    CompletableFuture<Lease> waiting = ours.acquireAsync();

    ours.requestRevocation();
    asked.await();
    assertThatThrownBy(() -> waiting.get(200, MILLISECONDS)).isInstanceOf(TimeoutException.class);
    theirs.release();
    Lease revoked = waiting.get();

    Revoker.attemptRevoke(curator, Iterables.getOnlyElement(theirs.getParticipantNodes()));
    theirs.acquire();
    assertThat(revoked.isValid()).isFalse();
  }

  private org.apache.curator.framework.recipes.locks.InterProcessMutex curatorsMutex(String path) {
    return new org.apache.curator.framework.recipes.locks.InterProcessMutex(curator, path);
  }

  @EnsembleTest
  void curatorsHoldersCanBeDeposedAndItsWaitersMoveUp() throws Exception {
    for (var theirs :
        List.of(
            new org.apache.curator.framework.recipes.locks.InterProcessMutex(curator, PATH),
            new org.apache.curator.framework.recipes.locks.InterProcessSemaphoreMutex(
                curator, PATH + "2"))) {
      boolean plain =
          theirs instanceof org.apache.curator.framework.recipes.locks.InterProcessMutex;
      LockBreaker breaker = new LockBreaker(docent, plain ? PATH : PATH + "2");
      theirs.acquire();
      var waiting = Peers.inBackground(() -> theirs.acquire(60, TimeUnit.SECONDS));
      Peers.eventually()
          .until(() -> docent.nodes().children(plain ? PATH : PATH + "2/leases").size() == 2);

      assertThat(breaker.depose(breaker.holders())).hasSize(1);

      assertThat(waiting.get()).isTrue();
      assertThat(breaker.holders()).hasSize(1);
    }
  }

  private void assertMutualExclusion(
      org.apache.curator.framework.recipes.locks.InterProcessLock theirs, InterProcessLock ours)
      throws Exception {
    for (int round = 0; round < 2; round++) {
      theirs.acquire();
      CompletableFuture<Lease> waiting = ours.acquireAsync();
      assertThatThrownBy(() -> waiting.get(100, MILLISECONDS)).isInstanceOf(TimeoutException.class);
      theirs.release();
      try (Lease lease = waiting.get()) {
        assertThat(theirs.acquire(100, MILLISECONDS)).isFalse();
      }
      Peers.reap(ensemble, PATH);
    }
  }
}
