package dev.docent.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.cluster.Link;
import dev.docent.core.DocentClient;
import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.Nodes;
import dev.docent.core.RefusedException;
import dev.docent.core.TreeChange;
import dev.docent.core.TreeListener;
import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.ZooDefs.Ids;

class DocentCacheTest extends ConfigFixture {
  private static final class Listener extends Heard<TreeChange> implements TreeListener {
    final CompletableFuture<List<String>> whenReady = new CompletableFuture<>();

    @Override
    public void onReady() {
      whenReady.complete(changes.stream().map(change -> change.node().path()).toList());
    }
  }

  private static Nodes fill(Ensemble ensemble) throws InterruptedException {
    Nodes nodes = client(ensemble).nodes();
    for (String path : List.of("/app/db/url", "/app/db-old", "/app/empty")) {
      nodes.create(path, bytes(""), NodeOptions.persistent().withParents());
    }
    return nodes;
  }

  @EnsembleTest
  void keepsEmptyNodesAndReportsEveryWrite(Ensemble ensemble) throws Exception {
    Nodes nodes = fill(ensemble);
    Link link = ensemble.newLink();
    Listener heard = new Listener();
    DocentCache cache = DocentCache.watch(client(ensemble, link.connectString()), "/app", heard);

    List<String> all = List.of("/app", "/app/db", "/app/db-old", "/app/db/url", "/app/empty");
    assertThat(cache.stream().map(Node::path)).isEqualTo(all);
    assertThat(heard.whenReady.get()).isEqualTo(all);
    assertThat(cache.children("/app")).map(Node::name).containsExactly("db", "db-old", "empty");
    assertThat(cache.children("/app/db")).map(Node::name).containsExactly("url");
    heard.changes.clear();

    Node before = cache.get("/app/empty").orElseThrow();
    nodes.set("/app/empty", bytes(""));
    Node after = nodes.get("/app/empty").orElseThrow();
    assertThat(heard.next()).isEqualTo(new TreeChange.Changed(before, after));
    nodes.delete("/app/empty");
    assertThat(heard.next()).isEqualTo(new TreeChange.Removed(after));
    assertThat(cache.get("/app/empty")).isEmpty();

    cache.close();
    assertThat(cache.size()).isEqualTo(4);
    await().until(() -> link.watchCount() == 0);
  }

  @EnsembleTest
  void keepsOnlyTheLevelsAskedFor(Ensemble ensemble) throws Exception {
    fill(ensemble);
    DocentClient client = client(ensemble);

    assertThat(DocentCache.watch(client, "/app", 0).snapshot()).containsOnlyKeys("/app");
    assertThat(DocentCache.watch(client, "/app", 1).size()).isEqualTo(4);
    assertThat(DocentCache.watch(client, "/", 1).children("/"))
        .map(Node::name)
        .contains("app")
        .doesNotContain("");
    assertThatThrownBy(() -> DocentCache.watch(client, "/app", -1)).hasMessageContaining("depth");
  }

  @EnsembleTest
  void isStaleFromAnOutageUntilItHasCaughtUp(Ensemble ensemble) throws Exception {
    Link link = ensemble.newLink();
    DocentCache cache = DocentCache.watch(client(ensemble, link.connectString()), "/app");
    assertThat(cache.size()).isZero();
    assertThat(cache.awaitCurrent(Duration.ZERO)).isTrue();

    link.refuse();
    await().until(cache::isStale);
    ensemble.expireSession(link);
    fill(ensemble);
    assertThat(cache.awaitCurrent(Duration.ofMillis(10))).isFalse();
    link.heal();

    assertThat(cache.awaitCurrent(LONG)).isTrue();
    assertThat(cache.size()).isEqualTo(5);
  }

  @EnsembleTest
  void namesWhatItMayNotRead(Ensemble ensemble) throws Exception {
    DocentClient owner =
        ensemble.closeAfter(builder(ensemble.connectString()).digest("owner", "secret").connect());
    owner.nodes().create("/app/key", bytes("1"), NodeOptions.persistent().withParents());
    DocentClient stranger = client(ensemble);
    assertThatThrownBy(() -> DocentCache.watch(stranger, "/app"))
        .isInstanceOf(RefusedException.class);

    owner.nodes().setAcl("/app", Ids.OPEN_ACL_UNSAFE);
    DocentCache cache = DocentCache.watch(stranger, "/app");
    assertThat(cache.isStale()).isTrue();
    assertThat(cache.problems()).singleElement().asString().contains("/app/key");

    owner.nodes().delete("/app/key");
    assertThat(cache.awaitCurrent(LONG)).isTrue();
  }
}
