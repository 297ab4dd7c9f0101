package dev.docent.sync;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.cluster.Interception;
import dev.docent.cluster.Link;
import dev.docent.cluster.OpKind;
import dev.docent.cluster.Request;
import dev.docent.core.DocentClient;
import dev.docent.core.LeaseLostException;
import dev.docent.core.Nodes;
import dev.docent.core.Transaction;
import dev.docent.harness.EnsembleTest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;

class WorkerIdsTest extends SyncFixture {
  private WorkerIds pool(Link link, int size) {
    return new WorkerIds(client(link), PATH, size);
  }

  private WorkerIds pool(int size) {
    return pool(ensemble.newLink(), size);
  }

  @EnsembleTest
  void aCrowdGetsEachNumberOnceWhetherOrNotItQueues() throws Exception {
    List<WorkerIds> pools = Stream.generate(() -> pool(12)).limit(4).toList();
    List<CompletableFuture<WorkerId>> claims = new ArrayList<>();

    for (WorkerIds pool : pools) {
      claims.add(pool.acquireAsync());
      claims.add(pool.tryAcquireAsync(Duration.ZERO).thenApply(Optional::orElseThrow));
      claims.add(pool.tryAcquireAsync(Duration.ZERO).thenApply(Optional::orElseThrow));
    }

    assertThat(joinAll(claims).stream().map(WorkerId::id).sorted())
        .isEqualTo(IntStream.range(0, 12).boxed().toList());
    assertThat(pools.get(0).tryAcquire(Duration.ZERO)).isEmpty();
  }

  @EnsembleTest
  void aClaimLeavesTheLineAndItsTokenIsItsNodesZxid() throws Exception {
    Link link = ensemble.newLink();
    WorkerIds pool = pool(link, 2);
    pool.acquire();
    Interception claim = link.holdRequestsFrom(Request.of(OpKind.CREATE, PATH + "/held-v1/"));
    CompletableFuture<WorkerId> second = pool.acquireAsync();

    assertThat(claim.await()).matches(Request.of(OpKind.DELETE, PATH + "/line/"));
    link.release();

    long token = second.get().token();
    Nodes nodes = nodes();
    nodes.sync();
    String node = PATH + "/held-v1/" + nodes.children(PATH + "/held-v1").get(1);
    assertThat(token).isEqualTo(nodes.stat(node).orElseThrow().getCzxid());
  }

  @EnsembleTest
  void aWaiterWhosePlaceInLineWasDeletedStillGetsItsNumber() throws Exception {
    pool(2).acquire();
    Link link = ensemble.newLink();
    Interception claim = link.holdRequestsFrom(Request.of(OpKind.CREATE, PATH + "/held-v1/"));
    CompletableFuture<WorkerId> acquired = pool(link, 2).acquireAsync();
    claim.await();

    nodes().deleteSubtree(PATH + "/line");
    link.release();

    assertThat(acquired.get().id()).isEqualTo(1);
  }

  @EnsembleTest
  void aReleaseWakesOnlyTheFirstWaiterWhoGetsThatNumber() throws Exception {
    WorkerIds pool = pool(2);
    pool.acquire();
    WorkerId released = pool.acquire();
    CompletableFuture<WorkerId> first = pool(2).acquireAsync();
    awaitChildren(PATH + "/line", 1);
    pool(2).acquireAsync();
    awaitChildren(PATH + "/line", 2);
    Link last = ensemble.newLink();
    CompletableFuture<WorkerId> third = pool(last, 2).acquireAsync();
    awaitChildren(PATH + "/line", 3);

    released.close();

    assertThat(first.get().id()).isEqualTo(1);
    assertThat(first.get().token()).isGreaterThan(released.token());
    assertThat(third).isNotDone();
    assertThat(last.traffic().notifications()).isZero();
  }

  @EnsembleTest
  void aHolderCutOffLosesItsNumberBeforeItsRivalGetsIt() throws Exception {
    Link link = ensemble.newLink();
    DocentClient holder = ensemble.closeAfter(connect(link, Duration.ofSeconds(3)));
    WorkerId stale = new WorkerIds(holder, PATH, 1).acquire();

    link.blackhole();
    WorkerId fresh = pool(1).acquire();

    assertThat(stale.isValid()).isFalse();
    assertThat(fresh.id()).isEqualTo(stale.id());
  }

  @EnsembleTest
  void aHolderWhoseNumberWasTakenAwayCannotWriteEvenBeforeItHears() throws Exception {
    Link link = ensemble.newLink();
    WorkerId stale = pool(link, 1).acquire();
    link.holdReplies();
    nodes().deleteSubtree(PATH);
    WorkerId fresh = pool(1).acquire();

    var write = stale.commitAsync(new Transaction().create("/stale", new byte[0]));
    link.release();

    assertThatThrownBy(write::get).hasCauseInstanceOf(LeaseLostException.class);
    stale.whenLost().toCompletableFuture().get();
    assertThat(fresh.token()).isGreaterThan(stale.token());
    assertThat(fresh.commit(new Transaction().create("/fresh", new byte[0]))).hasSize(1);
    assertThat(nodes().stat("/stale")).isEmpty();
  }

  @EnsembleTest
  void aTimeoutOrACancelLeavesNothingBehind() throws Exception {
    WorkerId held = pool(1).acquire();
    Link link = ensemble.newLink();
    WorkerIds pool = pool(link, 1);
    assertThat(pool.tryAcquire(BRIEF)).isEmpty();
    held.close();

    Interception claim = link.holdRepliesFrom(Request.of(OpKind.CREATE, PATH + "/held-v1/"));
    CompletableFuture<WorkerId> cancelled = pool.acquireAsync();
    claim.await();
    awaitChildren(PATH + "/held-v1", 1);
    cancelled.cancel(false);
    link.release();

    awaitChildren(PATH + "/held-v1", 0);
    awaitChildren(PATH + "/line", 0);
    awaitWatches(link, 0);
  }
}
