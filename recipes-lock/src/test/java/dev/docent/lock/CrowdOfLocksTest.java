package dev.docent.lock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.cluster.Interception;
import dev.docent.cluster.Link;
import dev.docent.cluster.OpKind;
import dev.docent.core.DocentClient;
import dev.docent.core.Lease;
import dev.docent.core.NodeOptions;
import dev.docent.core.RefusedException;
import dev.docent.core.Transaction;
import dev.docent.harness.EnsembleTest;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.zookeeper.ZooDefs;
import org.junit.jupiter.api.BeforeEach;

/** Many callers on one client share requests, and each still has its own outcome. */
class CrowdOfLocksTest extends MutexFixture {
  private static final int CROWD = 300;

  private Link link;
  private DocentClient client;
  private LocksByKey keys;

  @BeforeEach
  void connect() throws InterruptedException {
    link = ensemble.newLink();
    client = client(link, LONG);
    keys = new LocksByKey(client, "/keys");
    client.nodes().create("/keys", new byte[0]);
    // The client judges the size of a crowd by its fastest round trip.
    for (int n = 0; n < 30; n++) {
      client.nodes().stat("/keys");
    }
  }

  /** They all wait for their answers until the link is released. */
  private <T> List<CompletableFuture<T>> crowd(IntFunction<CompletableFuture<T>> call) {
    link.resetTraffic();
    link.holdReplies();
    return IntStream.range(0, CROWD).mapToObj(call).toList();
  }

  private <T> List<T> answers(List<CompletableFuture<T>> calls) {
    link.release();
    return calls.stream().map(CompletableFuture::join).toList();
  }

  private InterProcessMutex mutex(int n) {
    return new InterProcessMutex(client, keys.pathOf("k" + n));
  }

  private void createLines() throws InterruptedException {
    Transaction lines = new Transaction();
    IntStream.range(0, CROWD).forEach(n -> lines.create(keys.pathOf("k" + n), new byte[0]));
    client.nodes().commit(lines);
  }

  private void assertEachHoldsAlone(List<Lease> leases) {
    var lines = IntStream.range(0, CROWD).mapToObj(n -> mutex(n).contendersAsync()).toList();
    for (int n = 0; n < CROWD; n++) {
      assertThat(lines.get(n).join())
          .map(holder -> holder.node().stat().getCzxid())
          .containsExactly(leases.get(n).token());
    }
  }

  @EnsembleTest
  void entriesListingsAndReleasesLeaveTogether() {
    List<Lease> leases = answers(crowd(n -> keys.forKey("k" + n).acquireAsync()));

    assertThat(link.traffic().requests(OpKind.CREATE)).isLessThan(CROWD);
    assertThat(link.traffic().requests(OpKind.GET_CHILDREN)).isLessThan(CROWD / 2);
    assertEachHoldsAlone(leases);

    answers(crowd(n -> leases.get(n).closeAsync()));

    eventually().until(() -> operator().nodes().children("/keys").isEmpty());
    assertThat(link.traffic().requests(OpKind.DELETE)).isLessThan(CROWD);
  }

  @EnsembleTest
  void twoEntriesOfOneLineNeverShareAToken() throws Exception {
    createLines();

    var first = crowd(n -> mutex(n).acquireAsync());
    var second = IntStream.range(0, CROWD).mapToObj(n -> mutex(n).acquireAsync()).toList();
    List<Lease> leases = answers(first);

    assertThat(link.traffic().requests(OpKind.CREATE)).isLessThan(CROWD);
    leases.forEach(Lease::closeAsync);
    List<Lease> successors = answers(second);
    for (int n = 0; n < CROWD; n++) {
      assertThat(successors.get(n).token()).isGreaterThan(leases.get(n).token());
    }
    assertEachHoldsAlone(successors);
  }

  @EnsembleTest
  void aCallerThatFailsOrLeavesTakesNoNeighbourWithIt() throws Exception {
    NodeOptions shut = NodeOptions.persistent().withAcl(ZooDefs.Ids.READ_ACL_UNSAFE);
    client.nodes().create(keys.pathOf("shut"), new byte[0], shut);

    var calls = crowd(n -> keys.forKey("k" + n).acquireAsync());
    var refused = keys.forKey("shut").acquireAsync();
    keys.forKey("cancelled").acquireAsync().cancel(false);
    var behind = client.asyncNodes().children(keys.pathOf("k" + (CROWD - 1)));

    assertEachHoldsAlone(answers(calls));
    assertThatThrownBy(refused::get).hasCauseInstanceOf(RefusedException.class);
    assertThat(behind.get()).as("a later read overtakes no entry").hasSize(1);
    eventually().until(() -> client.nodes().stat(keys.pathOf("cancelled")).isEmpty());
  }

  @EnsembleTest
  void entriesWhoseSharedReplyIsLostAreMadeOnce() throws Exception {
    createLines();
    Interception lost = link.dropReply(request -> request.isWrite() && request.ops().size() > 2);

    assertEachHoldsAlone(answers(crowd(n -> mutex(n).acquireAsync())));
    assertThat(lost.happened()).isTrue();
  }
}
