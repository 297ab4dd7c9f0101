package dev.docent.queue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.docent.cluster.Link;
import dev.docent.cluster.OpKind;
import dev.docent.cluster.Traffic;
import dev.docent.core.Codec;
import dev.docent.core.NodeOptions;
import dev.docent.core.Transaction;
import dev.docent.harness.EnsembleTest;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;

class QueueCostTest extends QueueFixture {
  @EnsembleTest
  void aPutCostsOneRoundTripAndATakeWithItsAcknowledgementTwo() throws Exception {
    Link link = ensemble.newLink();
    DistributedQueue<String> queue = queue(link);
    queue.putAll(numbers(0, 5));
    queue.take().acknowledge();

    link.resetTraffic();
    queue.put("5");
    assertThat(link.traffic().requests()).isEqualTo(1);

    link.resetTraffic();
    link.holdReplies();
    CompletableFuture<Void> done = queue.takeAsync().thenCompose(Claim::acknowledgeAsync);
    eventually().until(() -> link.traffic().requests() == 2);
    link.release();
    done.get();
    assertThat(link.traffic().requests(OpKind.MULTI)).isEqualTo(2);
    assertThat(link.traffic().requests(OpKind.MULTI_READ)).isEqualTo(1);
    assertThat(link.traffic().requests(OpKind.GET_CHILDREN)).isZero();

    link.resetTraffic();
    queue.take().acknowledge();
    assertThat(link.traffic().requests(OpKind.MULTI)).isEqualTo(2);
    assertThat(link.traffic().requests(OpKind.MULTI_READ)).isZero();
  }

  @EnsembleTest
  void aListenerMakesOneWriteForEachItem() throws Exception {
    queue().putAll(numbers(0, 50));
    Link link = ensemble.newLink();
    List<Long> writes = new CopyOnWriteArrayList<>();

    try (QueueListener unused =
        queue(link).listen(1, claim -> writes.add(link.traffic().requests(OpKind.MULTI)))) {
      eventually().until(() -> writes.size() == 50);
    }

    assertThat(writes.get(49) - writes.get(9)).isEqualTo(40);
    assertThat(queue().size()).isZero();
  }

  @EnsembleTest
  void aTakeFromNestedLanesFindsItsItemInOneRoundTrip() throws Exception {
    Link link = ensemble.newLink();
    var queue = new DistributedDelayQueue<>(client(link), PATH, Codec.text());
    queue.putAll(numbers(0, 3), Instant.EPOCH);
    queue.take().acknowledge();

    link.resetTraffic();
    link.holdReplies();
    CompletableFuture<Claim<String>> take = queue.takeAsync();
    eventually().until(() -> link.traffic().requests(OpKind.MULTI_READ) == 1);
    long looking = link.traffic().requests();
    link.release();

    assertThat(take.get().item()).isEqualTo("1");
    assertThat(link.traffic().requests() - looking).as("the claim and its read").isEqualTo(2);
  }

  @EnsembleTest
  void concurrentPutsShareTransactionsAndSizeScansNothing() throws Exception {
    Link link = ensemble.newLink();
    DistributedQueue<String> queue = queue(link);
    queue.put("0");
    link.resetTraffic();
    link.holdReplies();
    List<CompletableFuture<Void>> puts = numbers(1, 2002).stream().map(queue::putAsync).toList();
    link.release();
    puts.forEach(CompletableFuture::join);
    assertThat(link.traffic().requests()).isEqualTo(3);

    link.resetTraffic();
    assertThat(queue.size()).isEqualTo(2002);
    assertThat(link.traffic().requests()).isEqualTo(1);
  }

  @EnsembleTest
  void onePutWakesTheFirstIdleConsumerAndOnlyMovesTheNextUp() throws Exception {
    DistributedQueue<String> producer = queue();
    List<Link> links = Stream.generate(ensemble::newLink).limit(5).toList();
    List<CompletableFuture<Claim<String>>> takes = new ArrayList<>();
    for (Link link : links) {
      takes.add(queue(link).takeAsync());
      eventually().until(() -> link.watchCount() >= 2);
    }
    links.forEach(Link::resetTraffic);

    producer.put("a");
    takes.get(0).get().acknowledge();
    producer.put("b");

    assertThat(takes.get(1).get().item()).isEqualTo("b");
    for (Link undisturbed : links.subList(3, 5)) {
      assertThat(undisturbed.traffic().notifications()).isZero();
      assertThat(undisturbed.traffic().requests(OpKind.GET_CHILDREN)).isZero();
    }
  }

  @EnsembleTest
  void takesThatTimeOutLeaveNoNodeOrWatch() throws Exception {
    Link link = ensemble.newLink();
    DistributedQueue<String> queue = queue(link);
    queue.put("a");
    queue.take().acknowledge();
    for (int millis = 0; millis < 30; millis++) {
      assertThat(queue.tryTake(Duration.ofMillis(millis))).isEmpty();
    }
    CompletableFuture<Claim<String>> cancelled = queue.takeAsync();
    eventually().until(() -> link.watchCount() >= 3);
    cancelled.cancel(true);

    awaitChildren(PATH + "/consumers", 0);
    eventually().until(() -> link.watchCount() == 0);
  }

  @EnsembleTest
  void aBatchCostsTheSameRequestsWhateverIsBehindIt() throws Exception {
    DistributedQueue<String> producer = queue();
    List<Long> costs = new ArrayList<>();
    for (int more : List.of(200, 5000)) {
      producer.putAll(numbers(0, more));
      Link link = ensemble.newLink();
      queue(link).takeBatch(100).acknowledge();
      Traffic traffic = link.traffic();
      costs.add(traffic.requests(OpKind.GET_CHILDREN) + traffic.requests(OpKind.MULTI_READ));
    }
    assertThat(costs.get(1)).isEqualTo(costs.get(0));
  }

  @EnsembleTest
  void aTakeDoesNotWalkThePrioritiesThatOthersHoldAgain() throws Exception {
    var others = new DistributedPriorityQueue<>(client(), PATH, Codec.text());
    IntStream.range(0, 100)
        .mapToObj(n -> others.putAsync("held", n))
        .toList()
        .forEach(CompletableFuture::join);
    others.putAll(numbers(0, 5), 100);
    List<Claim<String>> held = new ArrayList<>();
    while (held.size() < 100) {
      held.addAll(others.takeBatch(100 - held.size()).claims());
    }
    Link link = ensemble.newLink();
    var queue = new DistributedPriorityQueue<>(client(link), PATH, Codec.text());
    queue.take().acknowledge();
    queue.take().acknowledge();

    link.resetTraffic();
    assertThat(queue.take().item()).isEqualTo("2");
    assertThat(link.traffic().requests(OpKind.GET_CHILDREN)).isZero();
    assertThat(link.traffic().requests(OpKind.MULTI_READ)).isEqualTo(2);

    // Nor does a put make it look anywhere but there.
    others.put("later", 500);
    link.resetTraffic();
    assertThat(queue.take().item()).isEqualTo("3");
    assertThat(link.traffic().requests(OpKind.GET_CHILDREN)).isZero();
    assertThat(link.traffic().requests(OpKind.MULTI_READ)).isEqualTo(2);

    others.put("urgent", 70);
    assertThat(queue.take().item()).isEqualTo("urgent");
    held.get(90).close();
    assertThat(queue.take().item()).isEqualTo("held");

    // As Docent 0.1.0 puts: it counts the item, and does not say where that went.
    String lane = PATH + "/items/p-0010";
    Transaction unannounced =
        new Transaction()
            .create(
                lane + "/" + children(lane).get(0) + "/item-",
                Envelope.fresh(10, "old".getBytes(UTF_8)).bytes(),
                NodeOptions.persistent().sequential());
    client().nodes().commit(Tally.ADDED.raise(new QueueTree(PATH), unannounced, 1));
    others.put("later", 500);
    assertThat(queue.take().item()).isEqualTo("old");
  }

  @EnsembleTest
  void scatteredDueTimesShareTheirRequests() throws Exception {
    Link link = ensemble.newLink();
    var queue = new DistributedDelayQueue<>(client(link), PATH, Codec.text());
    queue.put("0", Instant.EPOCH);

    link.resetTraffic();
    link.holdReplies();
    List<CompletableFuture<Void>> puts =
        IntStream.range(1, 200)
            .mapToObj(n -> queue.putAsync("" + n, Instant.ofEpochSecond(n * 7L % 200 * 3600)))
            .toList();
    link.release();
    puts.forEach(CompletableFuture::join);
    assertThat(link.traffic().requests()).isLessThan(20);

    link.resetTraffic();
    assertThat(queue.takeBatch(200).items())
        .hasSize(200)
        .isSortedAccordingTo(Comparator.comparing(n -> Integer.parseInt(n) * 7 % 200));
    assertThat(link.traffic().requests()).isLessThan(50);
  }
}
