package dev.docent.queue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.cluster.Interception;
import dev.docent.cluster.Link;
import dev.docent.cluster.OpKind;
import dev.docent.cluster.Request;
import dev.docent.core.Codec;
import dev.docent.core.ConflictException;
import dev.docent.core.DocentClient;
import dev.docent.core.LeaseLostException;
import dev.docent.core.NodeOptions;
import dev.docent.core.Nodes;
import dev.docent.core.RefusedException;
import dev.docent.core.Transaction;
import dev.docent.core.UnavailableException;
import dev.docent.harness.EnsembleTest;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;

class QueueTest extends QueueFixture {
  @EnsembleTest
  void itemsComeOutInOrderAndFinishedSegmentsDisappear() throws Exception {
    DistributedQueue<String> producer = queue();
    producer.putAll(numbers(0, 1500));
    numbers(1500, 2300).stream().map(producer::putAsync).toList().forEach(CompletableFuture::join);
    producer.put("2300");
    assertThat(children(PATH + "/items")).hasSize(3);

    DistributedQueue<String> consumer = queue();
    assertThat(consumer.size()).isEqualTo(2301);
    assertThat(drain(consumer)).isEqualTo(numbers(0, 2301));

    assertThat(consumer.size()).isZero();
    awaitChildren(PATH + "/items", 1);
    assertThat(children(PATH + "/claims")).isEmpty();
  }

  @EnsembleTest
  void anAcknowledgementInTheMiddleOfATakeHidesNoReturnedItem() throws Exception {
    DistributedQueue<String> other = queue();
    other.putAll(List.of("returned", "held", "fresh"));
    Claim<String> returned = other.take();
    Claim<String> held = other.take();
    returned.close();
    awaitChildren(PATH + "/claims", 1);
    Link link = ensemble.newLink();
    DistributedQueue<String> consumer = queue(link);

    Interception segmentRead = link.holdRequestsFrom(Request.of(OpKind.GET_DATA, PATH + "/items/"));
    CompletableFuture<Claim<String>> take = consumer.takeAsync();
    segmentRead.await();
    held.acknowledge();
    link.release();

    assertThat(take.get().item()).isEqualTo("returned");
  }

  @EnsembleTest
  void anItemRetriedInTheMiddleOfATakeIsNotPassedByLaterTakes() throws Exception {
    DistributedQueue<String> other = queue();
    other.putAll(List.of("retried", "a", "b"));
    Link link = ensemble.newLink();
    DistributedQueue<String> consumer = queue(link);

    Interception segmentRead = link.holdRequestsFrom(Request.of(OpKind.GET_DATA, PATH + "/items/"));
    CompletableFuture<Claim<String>> take = consumer.takeAsync();
    segmentRead.await();
    other.take().retryLater(Duration.ofMillis(1), "busy");
    link.release();

    assertThat(take.get().item()).isEqualTo("a");
    eventually().until(() -> other.peek().equals(Optional.of("retried")));
    assertThat(consumer.take().item()).isEqualTo("retried");
  }

  @EnsembleTest
  void aBatchThatOpensASegmentInTheMiddleOfATakeIsTakenFromItsStart() throws Exception {
    DistributedQueue<String> producer = queue();
    Link link = ensemble.newLink();
    DistributedQueue<String> consumer = queue(link);
    producer.putAll(numbers(0, 1001));
    consumer.takeBatch(1000).acknowledge();
    consumer.take().acknowledge();
    awaitChildren(PATH + "/items", 1);

    link.resetTraffic();
    link.holdReplies();
    CompletableFuture<Claim<String>> take = consumer.takeAsync();
    eventually().until(() -> link.traffic().requests(OpKind.MULTI_READ) == 1);
    producer.putAll(numbers(1001, 2001));
    link.release();

    assertThat(take.get().item()).isEqualTo("1001");
  }

  @EnsembleTest
  void manyProducersAndConsumersLoseNothingAndKeepEachProducersOrder() throws Exception {
    List<CompletableFuture<Void>> puts = new ArrayList<>();
    List<DistributedQueue<String>> queues = List.of(queue(), queue(), queue());
    for (int from = 0; from < 900; from += 30) {
      for (int p = 0; p < queues.size(); p++) {
        puts.add(queues.get(p).putAllAsync(numbers(p * 1000 + from, p * 1000 + from + 30)));
      }
    }
    Map<Long, List<String>> byToken = new ConcurrentSkipListMap<>();
    queues.forEach(queue -> consume(queue, byToken));
    puts.forEach(CompletableFuture::join);
    eventually().until(() -> queues.get(0).size() == 0);

    List<String> delivered = byToken.values().stream().flatMap(List::stream).toList();
    for (int p = 0; p < queues.size(); p++) {
      int producer = p;
      assertThat(delivered.stream().filter(n -> Integer.parseInt(n) / 1000 == producer))
          .isEqualTo(numbers(p * 1000, p * 1000 + 900));
    }
  }

  private static void consume(WorkQueue<String> queue, Map<Long, List<String>> byToken) {
    queue
        .takeBatchAsync(70)
        .thenCompose(
            batch -> {
              byToken.put(batch.claims().get(0).token(), batch.items());
              return batch.acknowledgeAsync();
            })
        .thenRun(() -> consume(queue, byToken));
  }

  @EnsembleTest
  void peekAndSizeSeeWhatATakeWouldAndCreateNothing() throws Exception {
    DocentClient client = client();
    DistributedQueue<String> queue = new DistributedQueue<>(client, PATH, Codec.text());
    assertThat(queue.peek()).isEmpty();
    assertThat(queue.size()).isZero();
    assertThat(QueueStatus.of(client, PATH)).isEmpty();
    assertThat(children("/work")).isEmpty();

    queue.putAll(List.of("", "two\nlines", "c"));
    assertThat(queue.peek()).contains("");
    Claim<String> first = queue.take();
    assertThat(queue.peekAsync().get()).contains("two\nlines");
    queue.take().reject("no good");

    assertThat(first.item()).isEmpty();
    assertThat(QueueStatus.of(client, PATH))
        .contains(new QueueStatus(QueueKind.FIFO, 2, 1, 1, 0, 0));
    assertThat(QueueStatus.of(client, "/work")).isEmpty();
  }

  @EnsembleTest
  void anAcknowledgementCommitsWithTheConsumersWritesOrNotAtAll() throws Exception {
    DistributedQueue<String> queue = queue();
    queue.put("a");
    Claim<String> claim = queue.take();

    assertThatThrownBy(() -> claim.acknowledge(new Transaction().check("/work").delete("/none")))
        .isInstanceOfSatisfying(ConflictException.class, e -> assertThat(e.step()).isEqualTo(1));
    assertThat(claim.isValid()).isTrue();
    claim.acknowledge(new Transaction().create("/work/result", new byte[0]));

    assertThat(children("/work")).contains("result");
    assertThat(claim.isValid()).isFalse();
    assertThatThrownBy(claim::acknowledge).isInstanceOf(LeaseLostException.class);
    assertThat(queue.size()).isZero();
  }

  @EnsembleTest
  void closingRightAfterAnAsyncAcknowledgementDoesNotUndoIt() throws Exception {
    DistributedQueue<String> queue = queue();
    queue.put("a");
    CompletableFuture<Void> acknowledged;
    try (Claim<String> claim = queue.take()) {
      acknowledged = claim.acknowledgeAsync();
    }
    acknowledged.get();
    assertThat(queue.size()).isZero();
  }

  @EnsembleTest
  void aBatchAcknowledgesWhatWasNotGivenBack() throws Exception {
    DistributedQueue<String> queue = queue();
    queue.putAll(numbers(0, 6));
    try (Batch<String> batch = queue.takeBatch(4)) {
      batch.claims().get(1).release("busy");
      batch.claims().get(2).acknowledge();
      batch.acknowledge();
    }
    try (Claim<String> again = queue.take()) {
      assertThat(again.item()).isEqualTo("1");
      assertThat(again.attempt()).isEqualTo(2);
      assertThat(again.lastFailure()).contains("busy");
    }
    queue.takeBatch(2).close();
    assertThat(drain(queue)).containsExactly("1", "4", "5");
  }

  @EnsembleTest
  void anItemRetriedLaterLetsOthersPassAndComesBackWhenDue() throws Exception {
    DistributedQueue<String> queue = queue();
    queue.putAll(List.of("tomorrow", "soon", "now"));
    queue.take().retryLater(Duration.ofDays(1), "closed");
    Claim<String> soon = queue.take();
    Claim<String> now = queue.take();
    Instant due = Instant.now().plusMillis(300);
    soon.retryLater(Duration.ofMillis(300), "busy");

    Claim<String> again = queue.take();

    assertThat(Instant.now()).isAfterOrEqualTo(due);
    assertThat(List.of(now.item(), again.item())).containsExactly("now", "soon");
    assertThat(again.attempt()).isEqualTo(2);
    assertThat(queue.size()).isEqualTo(3);
    assertThat(queue.tryTake(Duration.ZERO)).isEmpty();
  }

  @EnsembleTest
  void aStrictQueueHandsOutTheNextItemOnlyAfterTheLastIsAcknowledged() throws Exception {
    DistributedQueue<String> one = queue(DEFAULTS.withStrictOrder());
    DistributedQueue<String> other = queue(DEFAULTS.withStrictOrder());
    one.putAll(numbers(0, 3));
    Batch<String> first = one.takeBatch(3);
    assertThat(first.items()).containsExactly("0");
    assertThat(one.tryTake(Duration.ZERO)).isEmpty();
    assertThat(other.tryTake(Duration.ZERO)).isEmpty();

    first.claims().get(0).retryLater(Duration.ofMillis(200), "busy");
    Claim<String> again = other.take();
    assertThat(again.item()).isEqualTo("0");

    CompletableFuture<Claim<String>> next = one.takeAsync();
    awaitChildren(PATH + "/consumers", 1);
    assertThat(next).isNotDone();
    again.acknowledge();
    assertThat(next.get().item()).isEqualTo("1");
  }

  @EnsembleTest
  void aFullQueueRefusesOrBlocksUntilThereIsRoom() throws Exception {
    DistributedQueue<String> queue = queue(DEFAULTS.withCapacity(2));
    queue.putAll(List.of("a", "b"));
    assertThat(queue.tryPut("x", Duration.ZERO)).isFalse();
    assertThat(queue.tryPut("y", Duration.ofMillis(100))).isFalse();
    awaitChildren(PATH + "/producers", 0);

    CompletableFuture<Void> blocked = queue.putAllAsync(List.of("c", "d", "e"));
    awaitChildren(PATH + "/producers", 1);
    assertThat(blocked).isNotDone();
    DistributedQueue<String> consumer = queue();
    for (String expected : List.of("a", "b", "c", "d", "e")) {
      Claim<String> claim = consumer.take();
      assertThat(claim.item()).isEqualTo(expected);
      claim.acknowledge();
    }
    blocked.get();
  }

  @EnsembleTest
  void aPutThatTimesOutOnAFullQueueSaysSo() throws Exception {
    DistributedQueue<String> filler = queue();
    filler.put("a");
    filler.take().reject("no good");
    DocentClient hasty =
        ensemble.closeAfter(
            DocentClient.builder(ensemble.connectString())
                .operationTimeout(Duration.ofSeconds(3))
                .connect());

    assertThatThrownBy(
            () ->
                new DistributedQueue<>(hasty, PATH, Codec.text(), DEFAULTS.withCapacity(1))
                    .put("b"))
        .isInstanceOf(UnavailableException.class)
        .hasMessageContainingAll("the queue is full", "1 are dead letters", "Nothing was changed");
  }

  @EnsembleTest
  void racingProducersFillTheQueueExactly() throws Exception {
    QueueOptions options = DEFAULTS.withCapacity(1020);
    List<DistributedQueue<String>> producers =
        List.of(queue(options), queue(options), queue(options));
    for (DistributedQueue<String> producer : producers) {
      producer.putAll(numbers(0, 300));
    }
    for (String item : numbers(0, 150)) {
      producers.forEach(producer -> producer.putAsync(item));
    }
    awaitChildren(PATH + "/producers", 3);
    assertThat(producers.get(0).size()).isEqualTo(1020);
  }

  @EnsembleTest
  void badInputIsRefusedByNameAndStoresNothing() throws Exception {
    DocentClient client = client();
    DistributedQueue<byte[]> queue = new DistributedQueue<>(client, PATH, Codec.bytes());
    assertThatThrownBy(() -> queue.putAll(List.of(new byte[1], new byte[256 * 1024 + 1])))
        .isInstanceOf(RefusedException.class)
        .hasMessageContaining("too large");
    assertThatThrownBy(() -> queue.takeBatch(0)).hasMessageContaining("from 1 to 1000");
    queue.putAll(List.of());
    assertThat(queue.tryTake(Duration.ZERO)).isEmpty();

    assertThatThrownBy(() -> new DistributedDelayQueue<>(client, PATH, Codec.text()).take())
        .hasMessageContaining("is a fifo queue, but was opened as a delay queue");
    client.nodes().set(PATH + "/docent-queue", "3 fifo".getBytes(UTF_8));
    assertThatThrownBy(() -> queue().put("a")).hasMessageContaining("Upgrade Docent");
    client
        .nodes()
        .create("/old/queue-", new byte[0], NodeOptions.persistent().sequential().withParents());
    assertThatThrownBy(() -> new DistributedQueue<>(client, "/old", Codec.text()).put("a"))
        .hasMessageContaining("Curator");
  }

  @EnsembleTest
  void theLargestItemsSurviveBatchesAndRedelivery() throws Exception {
    DistributedQueue<String> queue = queue();
    List<String> items = numbers(0, 6).stream().map(n -> n.repeat(256 * 1024)).toList();
    queue.putAll(items);
    queue.takeBatch(6).close();
    assertThat(drain(queue).equals(items)).isTrue();
  }

  @EnsembleTest
  void theStoredLayoutIsTheDocumentedOne() throws Exception {
    DocentClient client = client();
    DistributedQueue<String> queue = new DistributedQueue<>(client, PATH, Codec.text());
    queue.putAll(List.of("a", "b"));
    queue.take();

    Nodes nodes = client.nodes();
    String name = nodes.get(PATH + "/items").orElseThrow().text();
    String segment = PATH + "/items/" + name;
    assertThat(children(PATH)).containsExactly("claims", "counts", "docent-queue", "items");
    assertThat(nodes.get(PATH + "/docent-queue").orElseThrow().text()).isEqualTo("1 fifo");
    assertThat(name).startsWith("seg-0000000000-");
    assertThat(children(segment))
        .containsExactly("item-0000000001", "item-0000000002", "item-0000001001");
    assertThat(nodes.get(segment).orElseThrow().text()).isEqualTo("0001");
    assertThat(nodes.get(segment + "/item-0000000002").orElseThrow().text()).isEqualTo("0 -1 \nb");
    assertThat(children(PATH + "/claims")).containsExactly(name.substring(15) + "-1-0");
    assertThat(nodes.get(PATH + "/counts/added-1").orElseThrow().version()).isEqualTo(2);
  }

  @EnsembleTest
  void aBatchShrinksToTheClaimsThatItsSessionHasRoomFor() throws Exception {
    var queue = new DistributedQueue<>(client(), "/" + "q".repeat(10_000), Codec.text());
    queue.putAll(numbers(0, 120));
    List<Batch<String>> held = new ArrayList<>();

    assertThatThrownBy(
            () -> {
              while (true) {
                held.add(queue.takeBatch(15));
              }
            })
        .isInstanceOf(RefusedException.class)
        .hasMessageContaining("ephemeral");

    assertThat(held.get(held.size() - 1).size()).isLessThan(15);
    held.get(0).acknowledge();
    assertThat(queue.takeBatch(15).size()).isGreaterThan(10);
  }
}
