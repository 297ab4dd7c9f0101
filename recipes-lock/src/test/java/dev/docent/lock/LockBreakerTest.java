package dev.docent.lock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.cluster.Interception;
import dev.docent.cluster.Link;
import dev.docent.cluster.OpKind;
import dev.docent.cluster.Request;
import dev.docent.core.Contender;
import dev.docent.core.Lease;
import dev.docent.core.LeaseLostException;
import dev.docent.core.NodeOptions;
import dev.docent.core.Transaction;
import dev.docent.harness.EnsembleTest;
import java.util.List;
import java.util.concurrent.CompletableFuture;

class LockBreakerTest extends MutexFixture {
  @EnsembleTest
  void aHungHolderIsDeposedOnceAndFencedAndItsSuccessorStays() throws Exception {
    Link hung = ensemble.newLink();
    Lease stuck = mutexOver(hung).acquire();
    CompletableFuture<Lease> next = queueUp(ensemble.newLink());
    Link link = ensemble.newLink();
    LockBreaker breaker = new LockBreaker(client(link, LONG), PATH);
    List<Contender> seen = breaker.holders();
    hung.holdReplies();
    Interception lost = link.dropReply(Request.of(OpKind.DELETE, PATH));

    assertThat(breaker.depose(seen)).extracting(Contender::token).containsExactly(stuck.token());

    lost.await();
    assertThat(breaker.depose(seen)).isEmpty();
    assertThat(breaker.holders()).extracting(Contender::token).containsExactly(next.get().token());
    CompletableFuture<?> write = stuck.commitAsync(new Transaction().create("/late", new byte[0]));
    hung.release();
    assertThatThrownBy(write::get).hasCauseInstanceOf(LeaseLostException.class);
  }

  @EnsembleTest
  void aPermitThatChangesHandsDuringTheCallIsLeftAlone() throws Exception {
    InterProcessSemaphoreV2 pool = new InterProcessSemaphoreV2(client(), PATH, 3);
    Lease hung = pool.acquire(2);
    Lease brief = pool.acquire();
    Link link = ensemble.newLink();
    LockBreaker breaker = new LockBreaker(client(link, LONG), PATH);
    Interception held = link.holdRequestsFrom(Request.of(OpKind.DELETE, PATH));
    CompletableFuture<List<Contender>> deposing = breaker.deposeAsync(breaker.holders());
    held.await();
    brief.close();
    Lease successor = pool.acquire();
    link.release();

    assertThat(deposing.get())
        .extracting(Contender::token)
        .containsExactly(hung.token(), hung.token());
    hung.whenLost().toCompletableFuture().get();
    assertThat(pool.holders()).extracting(Contender::token).containsExactly(successor.token());
  }

  @EnsembleTest
  void neitherASuccessorOfTheSameNameNorAWaiterIsDeposed() throws Exception {
    String node = PATH + "/lock-0000000000";
    operator().nodes().create(node, new byte[0], NodeOptions.ephemeral().withParents());
    LockBreaker breaker = new LockBreaker(operator(), PATH);
    List<Contender> seen = breaker.holders();
    operator().nodes().delete(node);
    operator().nodes().create(node, new byte[0], NodeOptions.ephemeral());
    queueUp(ensemble.newLink());

    assertThat(seen).hasSize(1);
    assertThat(breaker.depose(seen)).isEmpty();
    assertThatThrownBy(() -> breaker.depose(mutex().contenders()))
        .hasMessageContaining("not a holder");
    assertThat(line()).hasSize(2);
  }

  @EnsembleTest
  void aHolderIsNotTakenForAWaiterOfItsOwnSession() throws Exception {
    InterProcessSemaphoreMutex mutex = new InterProcessSemaphoreMutex(client(), PATH);
    Lease first = mutex.acquire();
    CompletableFuture<Lease> second = mutex.acquireAsync();
    var unusedThird = mutex.acquireAsync();
    eventually().until(() -> operator().nodes().children(PATH + "/locks").size() == 2);
    first.close();
    long token = second.get().token();

    assertThat(new LockBreaker(operator(), PATH).holders())
        .extracting(Contender::token)
        .containsExactly(token);
  }
}
