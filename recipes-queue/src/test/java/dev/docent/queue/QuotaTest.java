package dev.docent.queue;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.core.Codec;
import dev.docent.core.DocentClient;
import dev.docent.core.NodeOptions;
import dev.docent.core.Nodes;
import dev.docent.harness.EngineKind;
import dev.docent.harness.EnsembleTest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.zookeeper.Quotas;
import org.apache.zookeeper.StatsTrack;

/** Only Apache ZooKeeper has hard quotas. This module's pom turns them on. */
class QuotaTest extends QueueFixture {
  private void limit(String path, int count, int bytes) throws Exception {
    StatsTrack quota = new StatsTrack();
    quota.setCountHardLimit(count);
    quota.setByteHardLimit(bytes);
    Nodes nodes = client().nodes();
    NodeOptions withParents = NodeOptions.persistent().withParents();
    nodes.create(Quotas.limitPath(path), quota.getStatsBytes(), withParents);
    nodes.create(Quotas.statPath(path), new StatsTrack().getStatsBytes());
  }

  @EnsembleTest(engines = EngineKind.APACHE)
  void aQueueFarOverItsQuotaIsDrainedAndThenAsBefore() throws Exception {
    DocentClient client = client();
    DistributedQueue<String> queue = new DistributedQueue<>(client, PATH, Codec.text());
    queue.putAll(numbers(0, 100));
    limit("/work", 30, 100);
    assertThatThrownBy(() -> queue.put("more")).hasMessageContaining("quota");

    queue.take().close();
    Claim<String> again = queue().take();
    assertThat(again.item()).isEqualTo("0");
    assertThat(QueueStatus.of(client, PATH).orElseThrow().claimed()).isEqualTo(1);
    assertThat(queue().peek()).contains("1");
    assertThat(client.nodes().get(PATH + "/docent-queue").orElseThrow().text()).isEqualTo("2 fifo");
    again.acknowledge();
    assertThat(drain(queue)).isEqualTo(numbers(1, 100));

    assertThat(children("/")).noneMatch(name -> name.startsWith("docent-claims"));
    assertThat(client.nodes().get(PATH + "/docent-queue").orElseThrow().text()).isEqualTo("1 fifo");
    queue.put("more");
    assertThat(drain(queue)).containsExactly("more");
  }

  @EnsembleTest(engines = EngineKind.APACHE)
  void anOperatorCanDiscardFromAQueueOverItsQuota() throws Exception {
    DistributedQueue<String> queue = queue();
    queue.putAll(numbers(0, 5));
    Claim<String> hung = queue.take();
    List<QueuedItem> items = queue.items().list(5);
    limit("/work", 10, 10);

    // The claims cannot move while one stands.
    assertThatThrownBy(() -> queue.items().discard(items.get(3).id()))
        .hasMessageContaining("quota");
    assertThat(queue.items().discard(items.get(0).id())).isPresent();
    assertThat(queue.items().discard(items.get(3).id())).isPresent();

    hung.close();
    assertThat(queue.size()).isEqualTo(3);
    assertThat(drain(queue)).containsExactly("1", "2", "4");
  }

  @EnsembleTest(engines = EngineKind.APACHE)
  void anItemWithNoRoomAmongTheDeadLettersHoldsUpNoOther() throws Exception {
    QueueOptions options = DEFAULTS.withMaxAttempts(2).withRetryDelay(Duration.ofMillis(10));
    var queue = new DistributedPriorityQueue<>(client(), PATH, Codec.text(), options);
    queue.put("poison", 0);
    queue.putAll(numbers(0, 40), 1);
    limit(PATH, 35, -1);
    List<String> seen = new CopyOnWriteArrayList<>();

    ensemble.closeAfter(
        queue.listen(2, claim -> seen.add(Integer.valueOf(claim.item()).toString())));

    eventually().until(() -> queue.size() == 0);
    assertThat(seen).containsExactlyInAnyOrderElementsOf(numbers(0, 40));
    assertThat(queue.deadLetters().list(9)).extracting(DeadLetter::text).containsExactly("poison");
  }

  @EnsembleTest(engines = EngineKind.APACHE)
  void aConsumerWithNowhereToPutAClaimSaysSo() throws Exception {
    client().nodes().create("/tenant", new byte[0]);
    DocentClient tenant =
        ensemble.closeAfter(DocentClient.connect(ensemble.connectString() + "/tenant"));
    DistributedQueue<String> queue = new DistributedQueue<>(tenant, PATH, Codec.text());
    queue.putAll(numbers(0, 20));
    limit("/tenant", 10, -1);

    assertThatThrownBy(queue::take).hasMessageContaining("Raise the quota");

    ensemble.operator().delete(Quotas.limitPath("/tenant"), -1);
    assertThat(drain(queue)).isEqualTo(numbers(0, 20));
  }
}
