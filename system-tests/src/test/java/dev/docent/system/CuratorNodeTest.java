package dev.docent.system;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.apache.zookeeper.CreateMode.EPHEMERAL;
import static org.apache.zookeeper.CreateMode.EPHEMERAL_SEQUENTIAL;
import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.docent.core.DocentClient;
import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;
import dev.docent.membership.PersistentNode;
import java.io.Closeable;
import java.util.Arrays;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.CreateMode;

/** Curator's {@code PersistentNode} beside ours. */
class CuratorNodeTest {
  private static final byte[] OURS = {1};
  private static final byte[] THEIRS = {2};

  private static Closeable theirs(
      CuratorFramework curator, CreateMode mode, boolean protect, String path)
      throws InterruptedException {
    var node =
        new org.apache.curator.framework.recipes.nodes.PersistentNode(
            curator, mode, protect, path, THEIRS);
    node.start();
    assertThat(node.waitForInitialCreate(60, SECONDS)).isTrue();
    return node;
  }

  private static PersistentNode ours(
      DocentClient client, CreateMode mode, boolean protect, String path) {
    PersistentNode node = new PersistentNode(client, mode, protect, path, OURS);
    node.start();
    return node;
  }

  @EnsembleTest
  void bothNameTheirNodesAlikeUnderAContainer(Ensemble ensemble) throws Exception {
    CuratorFramework curator = Peers.curator(ensemble);
    try (PersistentNode ours = ours(Peers.docent(ensemble), EPHEMERAL_SEQUENTIAL, true, "/p/n-")) {
      assertThat(ours.waitForInitialCreate(60, SECONDS)).isTrue();
      try (Closeable theirs = theirs(curator, EPHEMERAL_SEQUENTIAL, true, "/p/n-")) {
        assertThat(curator.getChildren().forPath("/p"))
            .hasSize(2)
            .allMatch(name -> name.matches("_c_[-0-9a-f]{36}-n-\\d{10}"));
      }
    }
    Peers.reap(ensemble, "/p");
  }

  @EnsembleTest
  void oursTakesOverFromTheirsInARollingDeploy(Ensemble ensemble) throws Exception {
    CuratorFramework curator = Peers.curator(ensemble);
    DocentClient client = Peers.docent(ensemble);
    Closeable ephemeral = theirs(curator, EPHEMERAL, false, "/ephemeral");
    Closeable lasting = theirs(curator, PERSISTENT, false, "/lasting");

    PersistentNode waiting = ours(client, EPHEMERAL, false, "/ephemeral");
    assertThat(ours(client, PERSISTENT, false, "/lasting").waitForInitialCreate(60, SECONDS))
        .isTrue();
    assertThat(curator.getData().forPath("/lasting")).isEqualTo(OURS);
    assertThat(curator.getData().forPath("/ephemeral")).isEqualTo(THEIRS);

    ephemeral.close();
    lasting.close();

    assertThat(waiting.waitForInitialCreate(60, SECONDS)).isTrue();
    assertThat(curator.checkExists().forPath("/ephemeral").getEphemeralOwner())
        .isEqualTo(client.sessionId());
    Peers.eventually()
        .until(
            () ->
                client
                    .nodes()
                    .get("/lasting")
                    .filter(n -> Arrays.equals(n.data(), OURS))
                    .isPresent());
  }
}
