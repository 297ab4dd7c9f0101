package dev.docent.config;

import static java.util.Map.entry;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.cluster.Link;
import dev.docent.cluster.OpKind;
import dev.docent.cluster.Request;
import dev.docent.config.ConfigChange.Added;
import dev.docent.config.ConfigChange.Changed;
import dev.docent.config.ConfigChange.Removed;
import dev.docent.core.AclPolicy;
import dev.docent.core.DocentClient;
import dev.docent.core.NodeOptions;
import dev.docent.core.Nodes;
import dev.docent.core.Transaction;
import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

class ConfigTreeTest extends ConfigFixture {
  private static final class Listener extends Heard<ConfigChange<Integer>>
      implements ConfigTreeListener<Integer> {
    final CompletableFuture<Integer> heardWhenReady = new CompletableFuture<>();

    @Override
    public void onReady() {
      heardWhenReady.complete(changes.size());
    }
  }

  @EnsembleTest
  void reportsValuesThenReadyThenChanges(Ensemble ensemble) throws Exception {
    DocentClient client = client(ensemble);
    Config<Integer> deep = new Config<>(client, "/config/db/pool", NUMBER);
    deep.publish(1);
    Link link = ensemble.newLink();
    Listener heard = new Listener();
    ConfigTree<Integer> tree =
        ConfigTree.watch(client(ensemble, link.connectString()), "/config", NUMBER, heard);

    assertThat(tree.snapshot()).containsExactly(entry("/config/db/pool", 1));
    assertThat(heard.heardWhenReady.get()).isEqualTo(1);
    assertThat(heard.next()).isEqualTo(new Added<>("/config/db/pool", 1));
    deep.publish(2);
    assertThat(heard.next()).isEqualTo(new Changed<>("/config/db/pool", 1, 2));

    overwrite(ensemble, deep.path(), "2");
    for (String bad : List.of("two", "")) {
      overwrite(ensemble, deep.path(), bad);
      assertThat(heard.nextError()).hasMessageContaining(deep.path());
      assertThat(tree.get(deep.path())).hasValue(2);
    }
    new Config<>(client, PATH, NUMBER).publish(3);
    assertThat(heard.next()).isEqualTo(new Added<>(PATH, 3));
    client.nodes().deleteSubtree("/config/db");
    assertThat(heard.next()).isEqualTo(new Removed<>("/config/db/pool", 2));
    assertThat(tree.snapshot()).containsExactly(entry(PATH, 3));

    tree.close();
    await().until(() -> link.watchCount() == 0);
  }

  @EnsembleTest
  void aValueDoesNotOutliveItsNodeWhenAnotherTakesItsPlace(Ensemble ensemble) throws Exception {
    DocentClient client = client(ensemble);
    Nodes nodes = client.nodes();
    nodes.create("/config", bytes(""));
    ConfigTree<Integer> tree = ConfigTree.watch(client, "/config", NUMBER);
    Listener heard = new Listener();
    tree.subscribe(heard);

    for (String successor : List.of("", "two")) {
      String path = "/config/was-1-is-" + successor;
      nodes.create(path, bytes("1"));
      assertThat(heard.next()).isEqualTo(new Added<>(path, 1));
      nodes.commit(new Transaction().delete(path).create(path, bytes(successor)));
      assertThat(heard.next()).isEqualTo(new Removed<>(path, 1));
    }
    assertThat(heard.nextError()).as("a folder is no error").hasMessageContaining("is-two");
    assertThat(tree.size()).isZero();
  }

  @EnsembleTest
  void aNewSessionReportsOnlyTheDifference(Ensemble ensemble) throws Exception {
    Nodes nodes = client(ensemble).nodes();
    for (String name : List.of("same", "changed", "gone")) {
      nodes.create("/config/" + name, bytes("1"), NodeOptions.persistent().withParents());
    }
    Link link = ensemble.newLink();
    Listener heard = new Listener();
    ConfigTree<Integer> tree =
        ConfigTree.watch(client(ensemble, link.connectString()), "/config", NUMBER, heard);
    assertThat(heard.heardWhenReady.get()).isEqualTo(3);
    heard.changes.clear();

    link.refuse();
    await().until(tree::isStale);
    ensemble.expireSession(link);
    nodes.set("/config/changed", bytes("2"));
    nodes.delete("/config/gone");
    assertThat(tree.size()).isEqualTo(3);
    link.heal();

    await().until(() -> !tree.isStale());
    assertThat(tree.snapshot()).isEqualTo(Map.of("/config/same", 1, "/config/changed", 2));
    assertThat(List.of(heard.next(), heard.next()))
        .containsExactlyInAnyOrder(
            new Changed<>("/config/changed", 1, 2), new Removed<>("/config/gone", 1));
  }

  @EnsembleTest
  void aWideTreeLoadsWithBoundedRequestsInFlight(Ensemble ensemble) throws Exception {
    Transaction tree = new Transaction().create("/config", new byte[0]);
    IntStream.range(0, 700)
        .mapToObj(n -> "/config/" + n)
        .forEach(path -> tree.create(path, new byte[0]).create(path + "/key", bytes("1")));
    client(ensemble).nodes().commit(tree);
    Link link = ensemble.newLink();
    DocentClient client = client(ensemble, link.connectString());
    AtomicInteger reads = new AtomicInteger();
    link.onRequest(
        request -> {
          if (request.touches("/config/") && request.kind() != OpKind.EXISTS) {
            reads.addAndGet(Math.max(1, request.ops().size()));
          }
        });
    var held = link.holdRepliesFrom(Request.of(OpKind.GET_DATA, "/config/"));

    CompletableFuture<ConfigTree<Integer>> loading =
        ConfigTree.watchAsync(client, "/config", NUMBER);
    held.await();
    // Requests keep their order, so whatever was sent before this one has been counted.
    CompletableFuture<Void> marked = new CompletableFuture<>();
    link.onRequest(
        request -> {
          if (request.touches("/marker")) {
            marked.complete(null);
          }
        });
    client.asyncNodes().stat("/marker");
    marked.get();
    assertThat(reads.get()).as("reads of nodes whose size is unknown").isBetween(1, 4);

    link.release();
    assertThat(loading.get().size()).isEqualTo(700);
  }

  @EnsembleTest
  void aRootThatMayNotBeReadIsAnErrorAndNotAnEmptyTree(Ensemble ensemble) throws Exception {
    DocentClient owner =
        ensemble.closeAfter(builder(ensemble.connectString()).digest("owner", "secret").connect());
    new Config<>(owner, PATH, NUMBER).publish(1);
    DocentClient stranger = client(ensemble);
    assertThatThrownBy(() -> ConfigTree.watch(stranger, "/config", NUMBER))
        .hasMessageContaining("no permission");

    owner.nodes().setAcl("/config", OPEN_ACL_UNSAFE);
    Listener heard = new Listener();
    ConfigTree<Integer> tree = ConfigTree.watch(stranger, "/config", NUMBER, heard);
    assertThat(tree.size()).isZero();
    assertThat(heard.nextError()).hasMessageContaining(PATH);

    owner.nodes().setAcl(PATH, OPEN_ACL_UNSAFE);
    assertThat(heard.next()).isEqualTo(new Added<>(PATH, 1));
    Listener later = new Listener();
    tree.subscribe(later);
    assertThat(later.heardWhenReady.get()).isEqualTo(1);
    assertThat(later.errors).isEmpty();
  }

  @EnsembleTest
  void aTreeIsStaleForAsLongAsItsRootMayNotBeRead(Ensemble ensemble) throws Exception {
    DocentClient owner =
        ensemble.closeAfter(builder(ensemble.connectString()).digest("owner", "secret").connect());
    owner.nodes().create("/flag", bytes("1"), NodeOptions.persistent().withAcl(OPEN_ACL_UNSAFE));
    DocentClient stranger = client(ensemble);
    Listener heard = new Listener();
    ConfigTree<Integer> tree = ConfigTree.watch(stranger, "/flag", NUMBER, heard);

    owner.nodes().setAcl("/flag", AclPolicy.creatorOnly().aclFor("/flag"));
    ensemble.expireSession(stranger.sessionId());
    assertThat(heard.nextError()).hasMessageContaining("no permission");
    assertThat(tree.isStale()).isTrue();

    owner.nodes().setAcl("/flag", OPEN_ACL_UNSAFE);
    await().until(() -> !tree.isStale());
  }
}
