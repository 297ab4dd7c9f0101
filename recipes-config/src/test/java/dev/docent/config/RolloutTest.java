package dev.docent.config;

import static org.apache.zookeeper.ZooDefs.Ids.ANYONE_ID_UNSAFE;
import static org.apache.zookeeper.ZooDefs.Ids.AUTH_IDS;
import static org.apache.zookeeper.ZooDefs.Ids.CREATOR_ALL_ACL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.cluster.Link;
import dev.docent.cluster.Request;
import dev.docent.config.Rollout.Outcome;
import dev.docent.config.Rollout.Report;
import dev.docent.config.Rollout.State;
import dev.docent.core.AclPolicy;
import dev.docent.core.DocentClient;
import dev.docent.core.RefusedException;
import dev.docent.core.Transaction;
import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.junit.jupiter.api.Test;

/** Subscribers report what they made of a version, and a publisher waits for them. */
class RolloutTest extends ConfigFixture {
  private static final String FOLDER = ReportName.folderOf(PATH);

  private static List<Report> reports(Config<?> config) throws InterruptedException {
    return config.rollout().orElseThrow().reports();
  }

  private static void awaitReports(Config<?> config, int count) {
    await().until(() -> reports(config).size() == count);
  }

  private static DocentClient login(Ensemble ensemble, String user, AclPolicy policy) {
    return ensemble.closeAfter(
        builder(ensemble.connectString()).digest(user, "secret").aclPolicy(policy).connect());
  }

  @EnsembleTest
  void aVersionIsAppliedOnlyOnceListenersReturnAndRefusedIfAnythingThrows(Ensemble ensemble)
      throws Exception {
    Config<Integer> config = limit(ensemble);
    assertThat(config.rollout()).isEmpty();
    config.publish(1);
    CompletableFuture<Void> slow = new CompletableFuture<>();
    config.withValidator(n -> n < 100, "it is too high").reportingAs("api, zone/1").watch();
    LiveValue<Integer> pool =
        limit(ensemble)
            .reportingAs("pool")
            .watch(
                n -> {
                  if (n == 2) {
                    slow.join();
                  } else if (n == 13) {
                    throw new IllegalStateException("unlucky");
                  }
                });
    awaitReports(config, 2);

    CompletableFuture<Rollout> waiting = config.awaitRolloutAsync(config.publish(2), 2, LONG);
    await().until(() -> pool.get() == 2 && reports(config).get(0).state() == State.APPLIED);
    assertThat(config.awaitRollout(1, 1, Duration.ofMillis(200)))
        .isEqualTo(
            new Rollout(
                1,
                Outcome.PENDING,
                List.of(
                    new Report("api, zone/1", State.APPLIED, 1, ""),
                    new Report("pool", State.LAGGING, 0, ""))));
    slow.complete(null);
    assertThat(waiting.get().outcome()).isEqualTo(Outcome.APPLIED);
    assertThat(config.awaitRollout(1, 3, Duration.ZERO).outcome()).isEqualTo(Outcome.PENDING);

    assertThat(config.awaitRollout(config.publish(500), 1, LONG).reports(State.REFUSED))
        .singleElement()
        .satisfies(report -> assertThat(report.reason()).endsWith("it is too high"));
    assertThat(config.awaitRollout(config.publish(13), 1, LONG).reports(State.REFUSED))
        .containsExactly(
            new Report(
                "pool",
                State.REFUSED,
                3,
                "Its listener threw java.lang.IllegalStateException: unlucky"));
    assertThat(config.awaitRollout(config.publish(3), 2, LONG).outcome())
        .isEqualTo(Outcome.APPLIED);

    waiting = config.awaitRolloutAsync(4, 3, LONG);
    config.publish(4);
    assertThat(waiting.get().outcome()).isEqualTo(Outcome.REPLACED);
    pool.close();
    awaitReports(config, 1);
  }

  @EnsembleTest
  void aThousandSubscribersCostOneSmallWriteEachAndWakeNobodyElse(Ensemble ensemble)
      throws Exception {
    Config<Integer> config = limit(ensemble);
    config.publish(0);
    Link trees = ensemble.newLink();
    DocentClient treeClient = client(ensemble, trees.connectString());
    Transaction many = new Transaction();
    for (int n = 0; n < 100; n++) {
      many.create("/config/" + n, bytes("0"));
    }
    treeClient.nodes().commit(many);
    ConfigTree<Integer> largeTree = ConfigTree.watch(treeClient, "/config", NUMBER);
    List<Link> links = new ArrayList<>();
    for (int process = 0; process < 4; process++) {
      Link link = ensemble.newLink();
      links.add(link);
      Config<Integer> reporting = limit(ensemble, link).reporting();
      List<CompletableFuture<?>> opening = new ArrayList<>();
      for (int n = 0; n < 250; n++) {
        opening.add(reporting.watchAsync());
      }
      opening.forEach(CompletableFuture::join);
    }
    Link bystanders = ensemble.newLink();
    LiveValue<Integer> bystander = limit(ensemble, bystanders).watch();
    awaitReports(config, 1000);
    Queue<Request> sent = new ConcurrentLinkedQueue<>();
    links.forEach(link -> link.onRequest(sent::add));
    links.forEach(Link::resetTraffic);
    bystanders.resetTraffic();
    // By now the reports have driven the tree off its recursive watch.
    await().until(() -> trees.watchCount() > 200);
    trees.resetTraffic();

    Rollout rollout = config.awaitRollout(config.publish(1), 1000, LONG);

    assertThat(rollout.reports(State.APPLIED)).hasSize(1000);
    assertThat(sent.stream().filter(Request::isWrite))
        .hasSize(1000)
        .allMatch(write -> write.ops().size() == 2 && write.touches(FOLDER));
    // A client hears of the value once, and each subscriber of the end of its own last report.
    links.forEach(link -> assertThat(link.traffic().notifications()).isLessThanOrEqualTo(1 + 250));
    await().until(() -> bystander.get() == 1);
    assertThat(bystanders.traffic().notifications()).isOne();
    await().until(() -> largeTree.get(PATH).orElseThrow() == 1);
    assertThat(trees.traffic().notifications()).isOne();
    String one = ensemble.operator().getChildren(FOLDER, false).get(0);
    assertThat(ensemble.operator().exists(FOLDER + "/" + one, false).getDataLength()).isZero();
  }

  @EnsembleTest
  void aReportSurvivesLostRepliesAnExpiryAndTheConfigsDeletion(Ensemble ensemble) throws Exception {
    DocentClient client = client(ensemble);
    Config<Integer> config = new Config<>(client, PATH, NUMBER);
    Link link = ensemble.newLink();
    limit(ensemble, link).reporting().watch();
    config.publish(1);
    awaitReports(config, 1);

    var lost = link.dropReply(Request::isWrite);
    config.publish(2);
    lost.await();
    assertThat(config.awaitRollout(config.publish(3), 1, LONG).reports()).hasSize(1);
    ensemble.expireSession(link.sessionId());
    assertThat(config.awaitRollout(config.publish(4), 1, LONG).reports(State.APPLIED)).hasSize(1);
    ConfigTree<Integer> tree = ConfigTree.watch(client, "/config", NUMBER);
    assertThat(tree.snapshot()).containsOnlyKeys(PATH);

    client.nodes().deleteSubtree(PATH);
    client.nodes().create(PATH, bytes("five"));
    assertThat(config.awaitRollout(0, 1, LONG).outcome()).isEqualTo(Outcome.REFUSED);
    config.publish(5);
    assertThat(config.history()).hasSize(2);
  }

  @EnsembleTest
  void aReaderGetsItsValuesAndHasASayOnlyIfLet(Ensemble ensemble) throws Exception {
    List<ACL> othersRead =
        List.of(new ACL(Perms.ALL, AUTH_IDS), new ACL(Perms.READ, ANYONE_ID_UNSAFE));
    DocentClient owner = login(ensemble, "owner", AclPolicy.of(othersRead));
    Config<Integer> config = new Config<>(owner, PATH, NUMBER);
    config.publish(1);
    Config<Integer> reader =
        new Config<>(login(ensemble, "reader", AclPolicy.creatorOnly()), PATH, NUMBER)
            .withValidator(n -> n > 0, "it must be positive");
    Heard<Integer> heard = new Heard<>();
    reader.reportingAs("reader").watch(heard);
    assertThat(heard.next()).isOne();
    config.publish(2);
    assertThat(heard.next()).isEqualTo(2);
    assertThat(config.awaitRollout(1, 1, Duration.ofMillis(200)).reports()).isEmpty();
    assertThat(heard.errors).isEmpty();
    assertThatThrownBy(reader::letReadersReport).hasMessageContaining("ADMIN");

    config.letReadersReport();
    awaitReports(config, 1);
    owner.nodes().setAcl(PATH, othersRead);
    assertThat(config.awaitRollout(config.publish(-1), 1, LONG).reports().get(0).reason())
        .endsWith("it must be positive");
    assertThatThrownBy(() -> reader.publish(3)).isInstanceOf(RefusedException.class);

    owner.nodes().setAcl(PATH, CREATOR_ALL_ACL);
    config.publish(4);
    assertThatThrownBy(() -> client(ensemble).nodes().create(FOLDER + "/veto", bytes("")))
        .isInstanceOf(RefusedException.class);
  }

  @EnsembleTest
  void readersKeepTheirSayWhenTheAclChanges(Ensemble ensemble) throws Exception {
    List<ACL> othersRead =
        List.of(new ACL(Perms.ALL, AUTH_IDS), new ACL(Perms.READ, ANYONE_ID_UNSAFE));
    List<ACL> oneMore = new ArrayList<>(othersRead);
    oneMore.add(new ACL(Perms.READ | Perms.WRITE, new Id("digest", "former:hash")));
    DocentClient owner = login(ensemble, "owner", AclPolicy.of(othersRead));
    Config<Integer> config = new Config<>(owner, PATH, NUMBER);
    config.publish(1);
    config.letReadersReport();

    config.setAcl(oneMore);
    assertThat(client(ensemble).nodes().create(FOLDER + "/probe", bytes(""))).isNotEmpty();
    limit(ensemble).reporting().watch();
    owner.nodes().setAcl(PATH, othersRead);
    owner.nodes().setAcl(History.pathOf(PATH), othersRead);

    assertThat(config.awaitRollout(config.publish(2), 1, LONG).outcome())
        .isEqualTo(Outcome.APPLIED);
    assertThat(owner.nodes().acl(FOLDER)).hasSize(2);
  }

  @EnsembleTest
  void aSubscriberThatIsBusyWithItsFirstValueLags(Ensemble ensemble) throws Exception {
    Config<Integer> config = limit(ensemble);
    CompletableFuture<Void> slow = new CompletableFuture<>();
    config.reportingAs("quick").watch();
    config.reportingAs("slow").watch(n -> slow.join());

    CompletableFuture<Rollout> waiting = config.awaitRolloutAsync(config.publish(1), 1, LONG);
    try {
      await().until(() -> waiting.isDone() || reports(config).size() == 2);
      assertThat(reports(config)).contains(new Report("slow", State.LAGGING, -1, ""));
    } finally {
      slow.complete(null);
    }
    assertThat(config.awaitRollout(0, 2, LONG).outcome()).isEqualTo(Outcome.APPLIED);
  }

  @EnsembleTest
  void aReasonIsClosedToThoseWhoMayNotReadTheValue(Ensemble ensemble) throws Exception {
    DocentClient owner = login(ensemble, "owner", AclPolicy.open());
    Config<Integer> config = new Config<>(owner, PATH, NUMBER);
    config.publish(1);
    config.setAcl(CREATOR_ALL_ACL);
    config.reporting().watch();
    owner.nodes().set(PATH, bytes("password"));

    assertThat(config.awaitRollout(1, 1, LONG).reports().get(0).reason()).contains("password");
    String report = FOLDER + "/" + owner.nodes().children(FOLDER).get(0);
    assertThatThrownBy(() -> client(ensemble).nodes().get(report))
        .isInstanceOf(RefusedException.class);
  }

  @EnsembleTest
  void theHistoryNamesThePublishersOfWhatItKeeps(Ensemble ensemble) throws Exception {
    Config<Integer> config = limit(ensemble).withHistory(3);
    config.publishingAs("forgotten").publish(0);
    config.publishingAs("ann\nkeep=0").publish(1);
    overwrite(ensemble, PATH, "2");
    config.publishingAs("b".repeat(5000)).publish(3);
    config.publishingAs("zoë").rollback();

    assertThat(config.history())
        .extracting(revision -> revision.publishedBy().orElse(""))
        .containsExactly("zoë", "b".repeat(97) + "...", "", "ann\nkeep=0");
    assertThat(client(ensemble).nodes().get(History.pathOf(PATH)).orElseThrow().text())
        .doesNotContain("forgotten");
  }

  @Test
  void otherNamesInTheFolderAreNoReports() {
    for (String name :
        List.of("x", "%zz,1,a-b,c,applied", "a,99999999999,a-b,c,applied", "%41".repeat(50_000))) {
      assertThat(ReportName.parse(name)).isEmpty();
    }
  }
}
