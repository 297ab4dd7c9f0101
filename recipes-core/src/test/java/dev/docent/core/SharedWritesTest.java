package dev.docent.core;

import static dev.docent.core.Fixtures.EMPTY;
import static dev.docent.core.Fixtures.bytes;
import static dev.docent.core.Fixtures.client;
import static dev.docent.core.Fixtures.patientClient;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.cluster.Interception;
import dev.docent.cluster.Link;
import dev.docent.cluster.Request;
import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.zookeeper.ZooDefs;

/** A crowd of writes shares transactions, and each write still has its own outcome. */
class SharedWritesTest {
  /** More than the receipt and one write. */
  private static boolean isShared(Request request) {
    return request.ops().size() > 2;
  }

  /** Sets that succeed only in their order, and only once each. */
  private static List<CompletableFuture<Void>> countUp(DocentClient client, int from, int to) {
    return IntStream.range(from, to)
        .mapToObj(version -> client.asyncNodes().set("/count", EMPTY, version))
        .toList();
  }

  /** Leaves so many writes unanswered that later ones wait, until the link is released. */
  private static void crowd(DocentClient client, Link link) throws InterruptedException {
    client.nodes().create("/count", EMPTY);
    link.resetTraffic();
    link.holdReplies();
    countUp(client, 0, 50);
  }

  private static int count(DocentClient client) throws InterruptedException {
    return client.nodes().get("/count").orElseThrow().version();
  }

  @EnsembleTest
  void writesThatHaveToWaitLeaveTogether(Ensemble ensemble) throws Exception {
    Link link = ensemble.newLink();
    DocentClient client = client(ensemble, link);
    crowd(client, link);
    List<String> paths = IntStream.range(0, 200).mapToObj(n -> "/node-" + n).toList();

    List<CompletableFuture<String>> creates =
        paths.stream().map(path -> client.asyncNodes().create(path, bytes(path))).toList();
    client.asyncNodes().create("/cancelled", EMPTY).cancel(false);
    CompletableFuture<Boolean> last = client.asyncNodes().delete("/node-0");
    link.release();

    assertThat(last.get()).isTrue();
    assertThat(creates).map(CompletableFuture::join).isEqualTo(paths);
    assertThat(link.traffic().requests()).isEqualTo(32 + 2);
    assertThat(client.nodes().get("/node-7").orElseThrow().text()).isEqualTo("/node-7");
    assertThat(client.nodes().stat("/cancelled")).isEmpty();
  }

  @EnsembleTest
  void largeWritesAreNotMadeTooLargeBySharing(Ensemble ensemble) throws Exception {
    Link link = ensemble.newLink();
    DocentClient client = client(ensemble, link);
    crowd(client, link);

    List<CompletableFuture<Void>> sets =
        IntStream.range(50, 80)
            .mapToObj(version -> client.asyncNodes().set("/count", new byte[50_000], version))
            .toList();
    link.release();

    sets.forEach(CompletableFuture::join);
    assertThat(link.traffic().requests()).isEqualTo(32 + 15);
  }

  @EnsembleTest
  void aWriteThatFailsTakesNoNeighbourWithIt(Ensemble ensemble) throws Exception {
    Link link = ensemble.newLink();
    DocentClient client = client(ensemble, link);
    AsyncNodes nodes = client.asyncNodes();
    client
        .nodes()
        .create("/shut", EMPTY, NodeOptions.persistent().withAcl(ZooDefs.Ids.READ_ACL_UNSAFE));
    crowd(client, link);

    CompletableFuture<String> first = nodes.create("/once", EMPTY);
    CompletableFuture<String> second = nodes.create("/once", EMPTY);
    CompletableFuture<Void> forbidden = nodes.set("/shut", EMPTY);
    CompletableFuture<Boolean> missing = nodes.delete("/missing");
    CompletableFuture<String> deep =
        nodes.create("/a/b/c", EMPTY, NodeOptions.persistent().withParents());
    List<CompletableFuture<Void>> rest = countUp(client, 50, 100);
    link.release();

    rest.forEach(CompletableFuture::join);
    assertThat(first.get()).isEqualTo("/once");
    assertThatThrownBy(second::get)
        .cause()
        .isInstanceOfSatisfying(
            ConflictException.class, conflict -> assertThat(conflict.step()).isZero());
    assertThatThrownBy(forbidden::get).hasCauseInstanceOf(RefusedException.class);
    assertThat(missing.get()).isFalse();
    assertThat(deep.get()).isEqualTo("/a/b/c");
    assertThat(count(client)).isEqualTo(100);
  }

  @EnsembleTest
  void aSharedTransactionIsAppliedOnceWhateverIsLost(Ensemble ensemble) throws Exception {
    Link link = ensemble.newLink();
    DocentClient client = client(ensemble, link);
    crowd(client, link);
    Interception lostRequest = link.dropRequest(SharedWritesTest::isShared);
    Interception lostReply = link.dropReply(SharedWritesTest::isShared);

    List<CompletableFuture<Void>> sets = countUp(client, 50, 600);
    link.release();

    sets.forEach(CompletableFuture::join);
    assertThat(List.of(lostRequest, lostReply)).allMatch(Interception::happened);
    assertThat(count(client)).isEqualTo(600);
  }

  @EnsembleTest
  void withNoReceiptNoWriteOvertakesOneThatIsSentAgain(Ensemble ensemble) throws Exception {
    NodeOptions shut = NodeOptions.persistent().withAcl(ZooDefs.Ids.READ_ACL_UNSAFE);
    client(ensemble).nodes().create("/shut", EMPTY, shut);
    Link link = ensemble.newLink();
    DocentClient client = ensemble.closeAfter(patientClient(link).receiptPath("/shut/r").connect());
    client.nodes().create("/first", EMPTY);
    link.holdReplies();

    client.asyncNodes().create("/a/b", EMPTY, NodeOptions.persistent().withParents());
    CompletableFuture<Void> behind = client.asyncNodes().set("/a/b", bytes("later"));
    link.release();

    behind.get();
    assertThat(client.nodes().get("/a/b").orElseThrow().text()).isEqualTo("later");
  }
}
