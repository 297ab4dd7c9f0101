package dev.docent.membership;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.cluster.Link;
import dev.docent.core.ConflictException;
import dev.docent.core.DocentClient;
import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.Nodes;
import dev.docent.core.Transaction;
import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;
import dev.docent.harness.FaultSweep;
import dev.docent.harness.FaultSweep.Mishap;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.data.Stat;

class PersistentNodeTest extends GroupFixture {
  private static final NodeOptions LASTING = NodeOptions.persistent().withParents();

  private static PersistentNode kept(
      DocentClient client, String path, String data, NodeOptions options)
      throws InterruptedException {
    PersistentNode node = new PersistentNode(client, path, bytes(data), options);
    node.start();
    assertThat(node.waitForInitialCreate(60, SECONDS)).isTrue();
    return node;
  }

  private static String textAt(Nodes nodes, String path) throws InterruptedException {
    return nodes.get(path).map(Node::text).orElse("nothing");
  }

  @EnsembleTest(ttlNodes = true)
  void everyModeIsPutBackAfterDeletionOverwritingAndExpiry(Ensemble ensemble) throws Exception {
    DocentClient client = client(ensemble);
    Nodes other = client(ensemble).nodes();
    List<PersistentNode> all = new ArrayList<>();
    for (CreateMode mode : CreateMode.values()) {
      Duration ttl = mode.isTTL() ? Duration.ofHours(1) : null;
      NodeOptions options = new NodeOptions(mode, ttl, null, CreateMode.PERSISTENT);
      PersistentNode node = kept(client, "/kept/" + mode, "1", options);
      all.add(node);
      BlockingQueue<String> paths = new LinkedBlockingQueue<>();
      node.addListener(paths::add);
      node.setData(bytes("2"));

      String first = paths.take();
      other.delete(first);
      String second = paths.take();
      assertThat(second.equals(first)).isNotEqualTo(mode.isSequential());
      assertThat(node.getActualPath()).isEqualTo(second);
      Stat stat = other.stat(second).orElseThrow();
      assertThat(stat.getEphemeralOwner()).isEqualTo(mode.isEphemeral() ? client.sessionId() : 0);
      other.set(second, bytes("scribble"));
      await().until(() -> textAt(other, second).equals("2"));
    }

    long expired = client.sessionId();
    ensemble.expireSession(expired);
    await()
        .until(
            () ->
                client.sessionId() != expired && all.stream().allMatch(PersistentNode::isInPlace));
    assertThat(other.children("/kept")).hasSameSizeAs(all);

    all.forEach(PersistentNode::close);
    assertThat(other.children("/kept")).isEmpty();
    assertThat(all).allMatch(node -> node.getActualPath() == null);
  }

  @EnsembleTest
  void aSequentialNodeIsMadeOnceWhateverIsLost(Ensemble ensemble) {
    FaultSweep.on(ensemble)
        .with(Mishap.REQUEST_LOST, Mishap.REQUEST_AND_SESSION_LOST, Mishap.REPLY_AND_SESSION_LOST)
        .run(
            trial -> {
              DocentClient client = trial.closeAfter(builder(trial.connectString()).connect());
              Nodes nodes = client.nodes();
              String another = nodes.create("/n", bytes("1"), LASTING.sequential());
              trial.underFault(() -> kept(client, "/n", "1", LASTING.sequential()).close());
              await()
                  .untilAsserted(
                      () ->
                          assertThat(nodes.children("/"))
                              .filteredOn(name -> name.startsWith("n"))
                              .containsExactly(another.substring(1)));
            });
  }

  @EnsembleTest
  void aCopyOfItsSequentialNodeIsStillItsOwn(Ensemble ensemble) throws Exception {
    DocentClient client = client(ensemble);
    PersistentNode node = kept(client, "/a/n-", "1", LASTING.sequential());
    String path = node.getActualPath();

    client.nodes().commit(new Transaction().delete(path).create(path, bytes("1")));
    node.setData(bytes("2"));

    assertThat(client.nodes().children("/a")).hasSize(1);
    assertThat(textAt(client.nodes(), path)).isEqualTo("2");
  }

  @EnsembleTest(ttlNodes = true)
  void anExpiringNodeIsRenewedUntilItsProcessHasGone(Ensemble ensemble) throws Exception {
    DocentClient client = client(ensemble);
    Nodes other = client(ensemble).nodes();
    kept(client, "/ttl", "1", NodeOptions.expiring(Duration.ofMillis(200)));

    await().until(() -> other.get("/ttl").filter(node -> node.version() >= 3).isPresent());
    client.close();

    await()
        .until(
            () -> {
              ensemble.reapNow();
              return other.stat("/ttl").isEmpty();
            });
  }

  @EnsembleTest
  void itStartsDuringAnOutageAndWaitsForItsParentAndForARival(Ensemble ensemble) throws Exception {
    Link link = ensemble.newLink();
    link.refuse();
    DocentClient client = ensemble.closeAfter(builder(link.connectString()).start());
    PersistentNode node = new PersistentNode(client, "/a/b", bytes("1"), NodeOptions.ephemeral());
    assertThatThrownBy(() -> node.waitForInitialCreate(1, SECONDS))
        .hasMessageContaining("not started");
    node.start();
    assertThat(node.waitForInitialCreate(10, MILLISECONDS)).isFalse();

    link.heal();
    assertThatThrownBy(() -> node.waitForInitialCreate(60, SECONDS))
        .isInstanceOf(ConflictException.class)
        .hasMessageContaining("has no parent");

    DocentClient rival = client(ensemble);
    rival.nodes().create("/a/b", bytes("rival"), NodeOptions.ephemeral().withParents());
    node.setDataAsync(bytes("2"));
    await().until(() -> link.watchCount() == 1);
    assertThat(textAt(client.nodes(), "/a/b")).isEqualTo("rival");
    rival.close();
    await().until(() -> node.isInPlace() && node.problem().isEmpty());
    assertThat(textAt(client.nodes(), "/a/b")).isEqualTo("2");
  }

  @EnsembleTest
  void aLastingNodeIsAdoptedAndOutlivesItsKeeperIfItHasChildren(Ensemble ensemble)
      throws Exception {
    DocentClient client = client(ensemble);
    Nodes nodes = client.nodes();
    nodes.create("/a/child", bytes(""), LASTING);
    long made = nodes.stat("/a").orElseThrow().getCzxid();

    kept(client, "/a", "1", LASTING).close();

    assertThat(nodes.stat("/a").orElseThrow().getCzxid()).isEqualTo(made);
    assertThat(textAt(nodes, "/a")).isEqualTo("1");
  }

  @EnsembleTest
  void aCloseWhileCutOffDeletesALastingNodeInALaterSessionButNotItsSuccessor(Ensemble ensemble)
      throws Exception {
    Link link = ensemble.newLink();
    DocentClient client = client(ensemble, link);
    PersistentNode replaced = kept(client, "/replaced", "1", LASTING);
    PersistentNode own = kept(client, "/own", "1", LASTING);
    Nodes other = client(ensemble).nodes();
    link.refuse();
    ensemble.expireSession(link);
    replaced.close();
    own.close();
    other.delete("/replaced");
    other.create("/replaced", bytes("another's"));

    link.heal();

    await().until(() -> other.stat("/own").isEmpty() && link.watchCount() == 0);
    client.nodes().sync();
    assertThat(textAt(other, "/replaced")).isEqualTo("another's");
  }

  @EnsembleTest
  void twoKeepersWithDifferentDataDoNotFloodTheEnsemble(Ensemble ensemble) throws Exception {
    DocentClient client = client(ensemble);
    long began = System.nanoTime();
    kept(client, "/a", "1", LASTING);
    kept(client, "/a", "2", LASTING);

    for (int i = 0; i < 30; i++) {
      client.nodes().sync();
    }

    int writes = client.nodes().get("/a").orElseThrow().version();
    assertThat((long) writes)
        .isLessThan(5 + Duration.ofNanos(System.nanoTime() - began).toSeconds());
  }

  @EnsembleTest
  void badInputIsRefusedAtOnce(Ensemble ensemble) throws Exception {
    DocentClient client = client(ensemble);
    for (String path : List.of("/", "a", "/a/")) {
      assertThatThrownBy(() -> new PersistentNode(client, path, bytes(""), LASTING))
          .isInstanceOf(IllegalArgumentException.class);
    }
    assertThatThrownBy(() -> new PersistentNode(client, "/a", new byte[2 << 20], LASTING))
        .hasMessageContaining("too large");

    PersistentNode bare = kept(client, "/a/", "", LASTING.sequential());
    assertThat(bare.getActualPath()).isEqualTo("/a/0000000000");
    assertThatThrownBy(bare::start).hasMessageContaining("Make a new one");
  }
}
