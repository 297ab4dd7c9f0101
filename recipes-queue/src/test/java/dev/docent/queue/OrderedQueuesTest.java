package dev.docent.queue;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.cluster.Interception;
import dev.docent.cluster.Link;
import dev.docent.core.Codec;
import dev.docent.harness.EnsembleTest;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

class OrderedQueuesTest extends QueueFixture {
  @EnsembleTest
  void theLowestPriorityNumberComesFirstAndTiesKeepTheirOrder() throws Exception {
    DistributedPriorityQueue<String> queue =
        new DistributedPriorityQueue<>(client(), PATH, Codec.text());
    Random random = new Random(7);
    List<Integer> priorities = random.ints(300, 0, 40).map(p -> p * 250).boxed().toList();
    IntStream.range(0, 300)
        .mapToObj(n -> queue.putAsync(Integer.toString(n), priorities.get(n)))
        .toList()
        .forEach(CompletableFuture::join);

    assertThat(drain(queue))
        .isEqualTo(
            numbers(0, 300).stream()
                .sorted(Comparator.comparing(n -> priorities.get(Integer.parseInt(n))))
                .toList());
    awaitChildren(PATH + "/items", 0);
    assertThatThrownBy(() -> queue.put("x", -1)).hasMessageContaining("from 0");
  }

  @EnsembleTest
  void aProducerThatFilledASegmentFollowsALaneThatWasMadeAnew() throws Exception {
    var one = new DistributedPriorityQueue<>(client(), PATH, Codec.text());
    var other = new DistributedPriorityQueue<>(client(), PATH, Codec.text());
    one.putAll(numbers(0, QueueTree.SEGMENT_SIZE), 5);
    drain(other);
    awaitChildren(PATH + "/items", 0);

    other.put("a", 5);
    one.put("b", 5);
    other.put("c", 5);

    assertThat(drain(other)).containsExactly("a", "b", "c");
  }

  @EnsembleTest
  void aLaneMadeAnewInTheMiddleOfAPutKeepsItsOrder() throws Exception {
    Link link = ensemble.newLink();
    var slow = new DistributedPriorityQueue<>(client(link), PATH, Codec.text());
    var other = new DistributedPriorityQueue<>(client(), PATH, Codec.text());
    other.put("taken", 5);
    other.take().acknowledge();
    String lane = PATH + "/items/p-0005";
    client().nodes().deleteSubtree(lane + "/" + children(lane).get(0));
    // A put reads its lane, and then the counts.
    Interception held =
        link.holdRequestsFrom(
            request -> request.touches(PATH + "/counts") && !request.touches(PATH + "/items"));
    CompletableFuture<Void> put = slow.putAsync("b", 5);
    held.await();
    assertThat(drain(other)).isEmpty();
    awaitChildren(PATH + "/items", 0);

    other.put("a", 5);
    link.release();
    put.get();
    other.put("c", 5);

    assertThat(drain(other)).containsExactly("a", "b", "c");
  }

  @EnsembleTest
  void anUrgentItemPassesABacklogAndKeepsItsPriorityWhenRequeued() throws Exception {
    DistributedPriorityQueue<String> producer =
        new DistributedPriorityQueue<>(client(), PATH, Codec.text(), DEFAULTS.withCapacity(4));
    DistributedPriorityQueue<String> consumer =
        new DistributedPriorityQueue<>(client(), PATH, Codec.text());
    CompletableFuture<Claim<String>> idle = consumer.takeAsync();
    awaitChildren(PATH + "/consumers", 1);
    producer.putAll(numbers(0, 4), 5);
    idle.get().acknowledge();

    producer.put("urgent", 1);
    assertThat(producer.tryPut("more", 0, Duration.ZERO)).isFalse();
    consumer.take().reject("not now");
    assertThat(consumer.deadLetters().requeueAll()).isEqualTo(1);

    assertThat(drain(consumer)).containsExactly("urgent", "1", "2", "3");
  }

  @EnsembleTest
  void claimedItemsOfManyPrioritiesHideNothingBehindThem() throws Exception {
    DistributedPriorityQueue<String> queue =
        new DistributedPriorityQueue<>(client(), PATH, Codec.text());
    IntStream.range(0, 35)
        .mapToObj(n -> queue.putAsync(Integer.toString(n), n))
        .toList()
        .forEach(CompletableFuture::join);

    assertThat(queue.takeBatch(32).items()).isEqualTo(numbers(0, 32));
    assertThat(queue.takeBatch(32).items()).isEqualTo(numbers(32, 35));
  }

  @EnsembleTest
  void delayedItemsComeWhenDueEarliestFirst() throws Exception {
    DistributedDelayQueue<String> queue = new DistributedDelayQueue<>(client(), PATH, Codec.text());
    Instant now = Instant.now();
    queue.put("next year", Duration.ofDays(365));
    queue.put("a second ago", now.minusSeconds(1));
    queue.put("yesterday", now.minus(Duration.ofDays(1)));
    queue.put("long ago", Instant.MIN);
    assertThat(drain(queue)).containsExactly("long ago", "yesterday", "a second ago");
    assertThat(queue.peek()).isEmpty();

    CompletableFuture<Claim<String>> waiting = queue.takeAsync();
    awaitChildren(PATH + "/consumers", 1);
    Instant due = Instant.now().plusMillis(400);
    new DistributedDelayQueue<>(client(), PATH, Codec.text()).put("soon", due);

    assertThat(waiting.get().item()).isEqualTo("soon");
    assertThat(Instant.now()).isAfterOrEqualTo(due);
    waiting.get().acknowledge();
    assertThat(drain(queue)).isEmpty();
    assertThat(queue.size()).isEqualTo(1);
    awaitChildren(PATH + "/items", 1);
    assertThatThrownBy(() -> queue.put("never", Instant.MAX)).hasMessageContaining("100 years");
  }
}
