package dev.docent.core;

import static dev.docent.core.Fixtures.EMPTY;
import static dev.docent.core.Fixtures.bytes;
import static dev.docent.core.Fixtures.client;
import static dev.docent.core.Fixtures.patientClient;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.cluster.Link;
import dev.docent.core.ConflictException.Reason;
import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.apache.zookeeper.ZooDefs;
import org.junit.jupiter.api.Test;

class NodesTest {
  @EnsembleTest
  void readsAndWritesByVersion(Ensemble ensemble) throws Exception {
    Nodes nodes = client(ensemble).nodes();

    assertThat(nodes.get("/a")).isEmpty();
    assertThat(nodes.create("/a", bytes("one"))).isEqualTo("/a");
    nodes.set("/a", bytes("two"), 0);

    assertThat(nodes.get("/a").orElseThrow().text()).isEqualTo("two");
    assertThatThrownBy(() -> nodes.set("/a", bytes("three"), 0))
        .isInstanceOfSatisfying(
            ConflictException.class, e -> assertThat(e.reason()).isEqualTo(Reason.BAD_VERSION));
    assertThatThrownBy(() -> nodes.create("/a", EMPTY)).hasMessageContaining("/a already exists");
    assertThatThrownBy(() -> nodes.create("/b/c", EMPTY)).hasMessageContaining("withParents");
    assertThat(nodes.delete("/a", 1)).isTrue();
    assertThat(nodes.delete("/a")).isFalse();
  }

  @EnsembleTest
  void createOrSetDoesWhicheverIsNeededAndKeepsItsPlaceAmongWrites(Ensemble ensemble)
      throws Exception {
    DocentClient client = client(ensemble);
    Nodes nodes = client.nodes();

    assertThat(nodes.createOrSet("/a/b", bytes("one"))).isTrue();
    assertThat(nodes.createOrSet("/a/b", bytes("two"), NodeOptions.ephemeral())).isFalse();
    assertThat(nodes.get("/a/b").orElseThrow())
        .matches(node -> node.text().equals("two") && node.stat().getEphemeralOwner() == 0);
    assertThatThrownBy(() -> nodes.createOrSet("/x/y", EMPTY, NodeOptions.persistent()))
        .hasMessageContaining("withParents");
    assertThatThrownBy(() -> nodes.createOrSet("/a", EMPTY, NodeOptions.persistent().sequential()))
        .hasMessageContaining("Use create");

    AsyncNodes async = client.asyncNodes();
    List<CompletableFuture<Boolean>> calls = new ArrayList<>();
    for (int i = 0; i < 20; i++) {
      calls.add(async.createOrSet("/c/d", bytes("first")));
      calls.add(async.createOrSet("/c/d", bytes("second")).thenApply(created -> !created));
      calls.add(async.delete("/c/d", 1));
    }
    assertThat(calls).allMatch(CompletableFuture::join);
  }

  @Test
  void transactionsAreEqualByTheirStepsAndShowNoData() {
    Supplier<Transaction> steps =
        () -> new Transaction().create("/a", bytes("secret")).set("/a", bytes("secret"), 0);

    assertThat(steps.get()).isEqualTo(steps.get()).hasSameHashCodeAs(steps.get());
    assertThat(steps.get())
        .isNotIn(
            steps.get().check("/a"),
            new Transaction().create("/a", bytes("other")).set("/a", bytes("secret"), 0),
            new Transaction().create("/a", bytes("secret")).set("/a", bytes("other"), 0),
            new Transaction().create("/a", bytes("secret")).set("/a", bytes("secret"), 1));
    assertThat(steps.get().toString())
        .contains("SetData[path=/a, data=6 bytes, version=0]")
        .doesNotContain("secret");
  }

  @EnsembleTest(ttlNodes = true)
  void eachKindOfNodeLivesAsLongAsItShould(Ensemble ensemble) throws Exception {
    DocentClient creator = client(ensemble);
    Nodes nodes = creator.nodes();
    nodes.create("/k/persistent", EMPTY, NodeOptions.persistent().withParents());
    nodes.create("/k/ephemeral", EMPTY, NodeOptions.ephemeral());
    String numbered = nodes.create("/k/n-", EMPTY, NodeOptions.persistent().sequential());
    nodes.create("/k/container", EMPTY, NodeOptions.container());
    nodes.create("/k/container/", EMPTY, NodeOptions.ephemeral().sequential());
    nodes.create("/k/brief", EMPTY, NodeOptions.expiring(Duration.ofMillis(1)));
    nodes.create("/k/lasting", EMPTY, NodeOptions.expiring(Duration.ofHours(1)));
    assertThat(numbered).isEqualTo("/k/n-0000000002");

    creator.close();

    Nodes observer = client(ensemble).nodes();
    Fixtures.eventually()
        .untilAsserted(
            () -> {
              ensemble.reapNow();
              assertThat(observer.children("/k"))
                  .containsExactly("lasting", "n-0000000002", "persistent");
            });
  }

  @EnsembleTest
  void aTransactionIsAllOrNothingAndNamesTheStepThatFailed(Ensemble ensemble) throws Exception {
    Nodes nodes = client(ensemble).nodes();
    Transaction both =
        new Transaction()
            .create("/a", EMPTY)
            .create("/a/", EMPTY, NodeOptions.persistent().sequential());
    assertThat(nodes.commit(both)).containsExactly("/a", "/a/0000000000");

    assertThatThrownBy(() -> nodes.commit(new Transaction().create("/b", EMPTY).delete("/a")))
        .isInstanceOfSatisfying(
            ConflictException.class,
            e ->
                assertThat(List.of(e.reason(), e.path(), e.step()))
                    .containsExactly(Reason.NOT_EMPTY, "/a", 1));
    assertThat(nodes.stat("/b")).isEmpty();
  }

  @EnsembleTest
  void parentsCommitOrFailWithTheirTransaction(Ensemble ensemble) throws Exception {
    Nodes nodes = client(ensemble).nodes();
    NodeOptions deep = NodeOptions.persistent().withParents();

    assertThatThrownBy(
            () -> nodes.commit(new Transaction().create("/z/y/x", EMPTY, deep).check("/no")))
        .isInstanceOfSatisfying(ConflictException.class, e -> assertThat(e.step()).isEqualTo(1));
    assertThat(nodes.stat("/z")).isEmpty();

    assertThat(
            nodes.commit(
                new Transaction().create("/a", bytes("mine")).create("/a/b/c", EMPTY, deep)))
        .containsExactly("/a", "/a/b/c");
    assertThat(nodes.get("/a").orElseThrow().text()).isEqualTo("mine");
  }

  @EnsembleTest
  void asyncWritesOfEveryKindTakeEffectInOrder(Ensemble ensemble) throws Exception {
    DocentClient client = client(ensemble);
    AsyncNodes async = client.asyncNodes();
    NodeOptions numbered = NodeOptions.persistent().sequential().withParents();

    async.create("/t/old/a", EMPTY, NodeOptions.persistent().withParents());
    async.deleteSubtree("/t");
    var first = async.create("/t/new/", EMPTY, numbered);
    var second = async.create("/t/new/", EMPTY, numbered);
    async.setAcl("/t/new", ZooDefs.Ids.READ_ACL_UNSAFE);
    var tooLate = async.create("/t/new/", EMPTY, numbered);

    assertThat(List.of(first.get(), second.get()))
        .containsExactly("/t/new/0000000000", "/t/new/0000000001");
    assertThatThrownBy(tooLate::get).hasCauseInstanceOf(RefusedException.class);
    assertThat(client.nodes().children("/t")).containsExactly("new");
  }

  @EnsembleTest
  void deletesASubtree(Ensemble ensemble) throws Exception {
    Nodes nodes = client(ensemble).nodes();
    nodes.create("/t/deep/er/leaf", EMPTY, NodeOptions.persistent().withParents());
    Transaction many = new Transaction().create("/twin", EMPTY);
    for (int i = 0; i < 600; i++) {
      many.create("/t/deep/" + i, EMPTY);
    }
    nodes.commit(many);

    nodes.deleteSubtree("/t");
    nodes.deleteSubtree("/t");

    assertThat(nodes.stat("/t")).isEmpty();
    assertThat(nodes.stat("/twin")).isPresent();
  }

  @EnsembleTest
  void aChrootIsCreatedAndNeverShows(Ensemble ensemble) throws Exception {
    DocentClient client =
        ensemble.closeAfter(patientClient(ensemble.newLink().chroot("/team/app")).connect());
    List<String> seen = new CopyOnWriteArrayList<>();
    client.watchData("/a", node -> node.ifPresent(n -> seen.add(n.path())));

    List<String> created =
        client
            .nodes()
            .commit(
                new Transaction()
                    .create("/", EMPTY, NodeOptions.persistent().sequential())
                    .create("/a", EMPTY));

    assertThat(created.get(0)).matches("/\\d{10}");
    assertThat(client(ensemble).nodes().children("/team/app"))
        .contains("a", created.get(0).substring(1));
    Fixtures.eventually().until(() -> seen.equals(List.of("/a")));
  }

  @EnsembleTest
  void aclsAreSetByVersion(Ensemble ensemble) throws Exception {
    Nodes nodes = client(ensemble).nodes();
    nodes.create("/a", EMPTY);

    assertThatThrownBy(() -> nodes.setAcl("/a", ZooDefs.Ids.READ_ACL_UNSAFE, 5))
        .isInstanceOf(ConflictException.class);
    nodes.setAcl("/a", ZooDefs.Ids.READ_ACL_UNSAFE);

    assertThat(nodes.acl("/a")).isEqualTo(ZooDefs.Ids.READ_ACL_UNSAFE);
    assertThatThrownBy(() -> nodes.set("/a", EMPTY))
        .isInstanceOf(RefusedException.class)
        .hasMessageContainingAll("/a", "no permission");
  }

  @EnsembleTest
  void anOversizedWriteOrListingFailsByNameAndKeepsTheConnection(Ensemble ensemble)
      throws Exception {
    DocentClient client =
        ensemble.closeAfter(patientClient(ensemble.newLink()).maxReplyBytes(1 << 20).connect());
    List<ConnectionState> changes = new CopyOnWriteArrayList<>();
    client.onStateChange(changes::add);
    Nodes nodes = client.nodes();
    nodes.create("/wide", EMPTY);
    for (int i = 0; i < 12; i++) {
      nodes.create("/wide/" + i + "x".repeat(100_000), EMPTY);
    }

    assertThatThrownBy(() -> nodes.create("/big", new byte[2 << 20]))
        .isInstanceOf(RefusedException.class)
        .hasMessageContainingAll("/big", "too large");
    assertThatThrownBy(() -> nodes.children("/wide"))
        .isInstanceOf(RefusedException.class)
        .hasMessageContainingAll("/wide", "too large");

    assertThat(client(ensemble).nodes().children("/wide")).hasSize(12);
    nodes.deleteSubtree("/wide");
    assertThat(changes).isEmpty();
  }

  @EnsembleTest
  void theLargestWriteThatIsAcceptedCanBeReadByADefaultClient(Ensemble ensemble) throws Exception {
    byte[] data = new byte[1_047_400];

    client(ensemble).nodes().create("/big", data);

    assertThat(ensemble.operator().getData("/big", false, null)).hasSameSizeAs(data);
  }

  @EnsembleTest
  void aMissedDeadlineSaysWhetherAnythingMayHaveBeenWritten(Ensemble ensemble) throws Exception {
    Link link = ensemble.newLink();
    DocentClient client = client(ensemble, link);
    client.nodes().create("/a", EMPTY);
    Nodes hurried = client.nodes().within(Duration.ofMillis(200));

    link.holdReplies();
    assertThatThrownBy(() -> hurried.set("/a", bytes("sent")))
        .isInstanceOf(OutcomeUnknownException.class);
    assertThatThrownBy(() -> hurried.get("/a")).isInstanceOf(UnavailableException.class);

    link.refuse();
    Fixtures.eventually().until(() -> client.state() == ConnectionState.SUSPENDED);
    assertThatThrownBy(() -> hurried.create("/never", EMPTY))
        .isInstanceOf(UnavailableException.class)
        .hasMessageContainingAll("create /never", "no server answered");

    link.heal();
    client.nodes().create("/later", EMPTY);
    assertThat(client.nodes().stat("/never")).isEmpty();
  }
}
