package dev.docent.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.cli.common.Exit;
import dev.docent.cluster.Interception;
import dev.docent.cluster.Link;
import dev.docent.config.Config;
import dev.docent.config.Revision;
import dev.docent.config.Topic;
import dev.docent.config.TopicAccount;
import dev.docent.core.Codec;
import dev.docent.core.NodeOptions;
import dev.docent.core.RefusedException;
import dev.docent.core.Transaction;
import dev.docent.harness.EnsembleTest;
import dev.docent.queue.Claim;
import dev.docent.queue.DistributedPriorityQueue;
import dev.docent.queue.DistributedQueue;
import dev.docent.sync.DistributedAtomicLong;
import dev.docent.sync.IdGenerator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Recipes go on working where an import has put them. */
class CopiedRecipesTest extends CommandFixture {
  @EnsembleTest
  void aQueueKeepsItsOrderCountsClaimedItemsAndDeadLetters() throws Exception {
    DistributedQueue<String> original = new DistributedQueue<>(client, "/app/jobs", Codec.text());
    original.putAll(IntStream.range(0, 1123).mapToObj(Integer::toString).toList());
    original.take().acknowledge();
    original.take().reject("poison");
    original.take();
    original.take().acknowledge();

    copy().succeeds();

    DistributedQueue<String> queue = new DistributedQueue<>(client, "/copy/jobs", Codec.text());
    assertThat(queue.size()).isEqualTo(1120);
    assertThat(queue.deadLetters().count()).isEqualTo(1);
    copy().succeeds();
    queue.put("new");
    try (Claim<String> wasClaimed = queue.take()) {
      assertThat(wasClaimed.item()).isEqualTo("2");
      assertThat(wasClaimed.attempt()).isEqualTo(2);
      wasClaimed.acknowledge();
    }
    List<String> rest = new ArrayList<>();
    while (queue.size() > 0) {
      var batch = queue.takeBatch(500);
      rest.addAll(batch.items());
      batch.acknowledge();
    }
    assertThat(rest)
        .isEqualTo(
            Stream.concat(IntStream.range(4, 1123).mapToObj(Integer::toString), Stream.of("new"))
                .toList());
    assertThat(copy().failsWith(Exit.CONFLICT)).contains("/copy/jobs is a queue or topic already");
  }

  @EnsembleTest
  void sequentialChildrenGoOnFromWhereTheyWere() throws Exception {
    DistributedPriorityQueue<String> original =
        new DistributedPriorityQueue<>(client, "/app/jobs", Codec.text());
    original.put("done", 3);
    original.put("first", 3);
    original.take().acknowledge();
    new Topic<>(client, "/app/news", Codec.text()).publishAll(List.of("a", "b"));
    NodeOptions numbered = NodeOptions.persistent().sequential().withParents();
    client.nodes().delete(client.nodes().create("/app/plain/n-", bytes(""), numbered));
    client.nodes().create("/app/plain/n-", bytes(""), numbered);

    copy().succeeds();

    DistributedPriorityQueue<String> queue =
        new DistributedPriorityQueue<>(client, "/copy/jobs", Codec.text());
    queue.put("second", 3);
    assertThat(List.of(queue.take().item(), queue.take().item()))
        .containsExactly("first", "second");
    assertThat(queue.tryTake(Duration.ZERO)).isEmpty();
    new Topic<>(client, "/copy/news", Codec.text()).publish("c");
    assertThat(TopicAccount.of(client, "/copy/news").orElseThrow().published()).isEqualTo(3);
    assertThat(client.nodes().create("/copy/plain/n-", bytes(""), numbered))
        .endsWith("n-0000000002");
  }

  @EnsembleTest
  void aConfigKeepsItsVersionAndHistoryUnlessThereIsOneAlready() throws Exception {
    Config<String> original = new Config<>(client, "/app/limit", Codec.text());
    for (String value : List.of("a", "b", "c")) {
      original.publish(value);
    }
    new DistributedAtomicLong(client, "/app/count").set(41);

    copy().succeeds();

    Config<String> config = new Config<>(client, "/copy/limit", Codec.text());
    assertThat(config.publish("d")).isEqualTo(3);
    assertThat(config.history()).extracting(Revision::value).containsExactly("d", "c", "b", "a");
    assertThat(new DistributedAtomicLong(client, "/copy/count").incrementAndGet()).isEqualTo(42);

    assertThat(copy().exitsWith(0).errors()).contains("/copy/limit has a history of its own");
    config.publish("e");
    assertThat(config.history())
        .extracting(Revision::value)
        .containsExactly("e", "c", "d", "c", "b", "a");
  }

  @EnsembleTest
  void idsGoOnRisingOrTheImportSaysWhyTheyCannot() throws Exception {
    long last = new IdGenerator(client, "/app/ids").next();
    String file = docent("export", "/app").succeeds().output();
    assertThat(file).contains("docent-ids 1 " + (last >> 12));

    copy().succeeds();
    assertThat(new IdGenerator(client, "/copy/ids").next()).isGreaterThan(last);

    String fromLaterEpoch = file.replace(" " + (last >> 12), " " + (90L << 32));
    assertThat(docent(bytes(fromLaterEpoch), "import", "/moved").exitsWith(0).errors())
        .contains("/moved/ids", "above 90");
    assertThatThrownBy(new IdGenerator(client, "/moved/ids")::next)
        .isInstanceOf(RefusedException.class);
  }

  @EnsembleTest
  void aConfigKeepsItsPublishersAndLeavesItsSubscribersBehind() throws Exception {
    Config<String> original = new Config<>(client, "/app/mode", Codec.text());
    original.publishingAs("ann").publish("on");
    original.reporting().watch();
    Run.eventually().until(() -> original.rollout().orElseThrow().reports().size() == 1);

    docent(docent("export", "/app").exitsWith(0).bytes(), "import", "/copy").succeeds();

    Config<String> copy = new Config<>(client, "/copy/mode", Codec.text());
    assertThat(copy.rollout().orElseThrow().reports()).isEmpty();
    copy.publish("off");
    assertThat(copy.history().get(1).publishedBy()).hasValue("ann");
  }

  @EnsembleTest
  void subscribersThatAwaitAConfigDoNotGetInTheWayOfItsImport() throws Exception {
    Config<String> original = new Config<>(client, "/app/mode", Codec.text());
    original.publish("first");
    // So many versions that the import needs several transactions.
    Transaction sets = new Transaction();
    IntStream.range(0, 1200).forEach(n -> sets.set("/app/mode", bytes("on")));
    client.nodes().commit(sets);
    original.publish("off");
    byte[] file = docent("export", "/app").succeeds().bytes();
    Config<String> copy = new Config<>(client, "/copy/mode", Codec.text());
    copy.reporting().watch();
    Link link = ensemble.newLink();
    environment.put("DOCENT_CONNECT", link.connectString());
    Interception rest =
        link.holdRequestsFrom(r -> r.isWrite() && r.touches("/copy/mode/.history/0000001201"));

    Run importing = docent(file, "import", "/copy");
    rest.await();
    Run.eventually().until(() -> copy.rollout().filter(r -> !r.reports().isEmpty()).isPresent());
    link.release();

    importing.succeeds();
    assertThat(copy.history()).extracting(Revision::value).containsExactly("off", "on", "first");
    assertThat(docent(file, "import", "/copy").succeeds().errors()).doesNotContain("of its own");
  }

  private Run copy() {
    return docent(docent("export", "/app").succeeds().bytes(), "import", "/copy");
  }
}
