package dev.docent.benchmarks;

import static com.google.common.base.Preconditions.checkState;
import static java.util.concurrent.TimeUnit.MINUTES;

import com.google.common.collect.Comparators;
import com.google.common.primitives.Ints;
import dev.docent.core.Codec;
import dev.docent.queue.Batch;
import dev.docent.queue.DistributedDelayQueue;
import dev.docent.queue.DistributedPriorityQueue;
import dev.docent.queue.DistributedQueue;
import dev.docent.queue.WorkQueue;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * Items through each kind of queue: all are put, then handled by one listener or taken in batches.
 * An item starts with its rank, which gives its priority or due time, and ranks must come out in
 * order.
 */
final class QueueKindRows {
  private static final int RANKS = 10;
  private static final int BATCH = 200;

  /** Puts the items, waits until they are stored, and starts a listener. */
  @FunctionalInterface
  private interface Kind {
    AutoCloseable fillAndListen(Stage stage, List<byte[]> items, Consumer<byte[]> listener)
        throws Exception;
  }

  /** Puts the items into one of Docent's queues, and waits until they are stored. */
  @FunctionalInterface
  private interface Filling {
    WorkQueue<byte[]> fill(Stage stage, List<byte[]> items);
  }

  private QueueKindRows() {}

  static List<Row> all() {
    Function<Stage, List<byte[]>> mixed =
        stage -> items(stage.size(500, 100), 100, n -> n * 7 % RANKS);
    Function<Stage, List<byte[]>> large = stage -> items(stage.size(100, 20), 250_000, n -> n);
    return List.of(
        row(
            "queue, items of 250 KB put and handled",
            large,
            QueueKindRows::fifo,
            QueueKindRows::curatorFifo),
        row(
            "queue, items of 10 priorities put and handled",
            mixed,
            QueueKindRows::priority,
            QueueKindRows::curatorPriority),
        row(
            "queue, items of 10 due times put and handled",
            mixed,
            QueueKindRows::delay,
            QueueKindRows::curatorDelay),
        besideFifo("3,000 items of 40 priorities", 3000, 40, QueueKindRows::priority, 0.5),
        besideFifo("8,000 items of 400 priorities", 8000, 400, QueueKindRows::priority, 0.5),
        besideFifo("3,000 items of 300 due times", 3000, 300, QueueKindRows::delay, 0.4),
        besideFifo("8,000 items of 1,000 due times", 8000, 1000, QueueKindRows::delay, 0.4));
  }

  private static Row besideFifo(String what, int count, int ranks, Filling kind, double target) {
    List<byte[]> mixed = items(count, 100, n -> n * 7 % ranks);
    List<byte[]> plain = items(count, 100, n -> n);
    return Row.besideCurator(
            "queue, " + what + " in batches of " + BATCH,
            stage -> inBatches(stage, mixed, kind),
            stage -> inBatches(stage, plain, QueueKindRows::fifo))
        .withPeerNamed("FIFO")
        .aimingFor(target);
  }

  private static Sample inBatches(Stage stage, List<byte[]> items, Filling kind) throws Exception {
    List<Integer> ranks = new ArrayList<>();
    Sample sample =
        stage.once(
            items.size(),
            () -> {
              WorkQueue<byte[]> queue = kind.fill(stage, items);
              while (ranks.size() < items.size()) {
                Batch<byte[]> batch = queue.takeBatch(BATCH);
                batch.items().forEach(item -> ranks.add(rankOf(item)));
                batch.acknowledge();
              }
            });
    checkState(
        ranks.equals(items.stream().map(QueueKindRows::rankOf).sorted().toList()),
        "items were lost or out of order");
    return sample;
  }

  private static Row row(
      String name, Function<Stage, List<byte[]>> items, Filling docent, Kind curator) {
    Kind listening =
        (stage, all, listener) ->
            docent.fill(stage, all).listen(1, claim -> listener.accept(claim.item()));
    return Row.besideCurator(
        name,
        stage -> through(stage, items.apply(stage), listening),
        stage -> through(stage, items.apply(stage), curator));
  }

  private static List<byte[]> items(int count, int bytes, IntUnaryOperator rank) {
    return IntStream.range(0, count)
        .mapToObj(n -> Arrays.copyOf(Ints.toByteArray(rank.applyAsInt(n)), bytes))
        .toList();
  }

  private static int rankOf(byte[] item) {
    return Ints.fromByteArray(item);
  }

  /** In the past, so that the row times the queue and not the wait. */
  private static Instant dueTimeOf(byte[] item) {
    return Instant.ofEpochSecond(1_000_000_000L + rankOf(item));
  }

  private static Sample through(Stage stage, List<byte[]> items, Kind kind) throws Exception {
    Queue<Integer> ranks = new ConcurrentLinkedQueue<>();
    Semaphore handled = new Semaphore(0);
    Consumer<byte[]> listener =
        item -> {
          ranks.add(rankOf(item));
          handled.release();
        };
    Sample sample =
        stage.once(
            items.size(),
            () -> {
              stage.closeAfter(kind.fillAndListen(stage, items, listener));
              Stage.await(handled, items.size());
            });
    checkState(ranks.size() == items.size(), "an item was handled twice");
    checkState(Comparators.isInOrder(ranks, Comparator.naturalOrder()), "items came out of order");
    return sample;
  }

  private static WorkQueue<byte[]> fifo(Stage stage, List<byte[]> items) {
    var queue = new DistributedQueue<>(stage.docent(0), stage.path(), Codec.bytes());
    return filled(queue, items, queue::putAsync);
  }

  private static WorkQueue<byte[]> priority(Stage stage, List<byte[]> items) {
    var queue = new DistributedPriorityQueue<>(stage.docent(0), stage.path(), Codec.bytes());
    return filled(queue, items, item -> queue.putAsync(item, rankOf(item)));
  }

  private static WorkQueue<byte[]> delay(Stage stage, List<byte[]> items) {
    var queue = new DistributedDelayQueue<>(stage.docent(0), stage.path(), Codec.bytes());
    return filled(queue, items, item -> queue.putAsync(item, dueTimeOf(item)));
  }

  private static WorkQueue<byte[]> filled(
      WorkQueue<byte[]> queue, List<byte[]> items, Function<byte[], CompletableFuture<Void>> put) {
    items.stream().map(put).toList().forEach(CompletableFuture::join);
    return queue;
  }

  private static AutoCloseable curatorFifo(
      Stage stage, List<byte[]> items, Consumer<byte[]> listener) throws Exception {
    try (var producer = CuratorQueues.builder(stage, 0, null).buildQueue()) {
      producer.start();
      for (byte[] item : items) {
        producer.put(item);
      }
      checkState(producer.flushPuts(1, MINUTES), "puts did not finish");
    }
    var consumer = CuratorQueues.builder(stage, 0, listener).buildQueue();
    consumer.start();
    return consumer;
  }

  private static AutoCloseable curatorPriority(
      Stage stage, List<byte[]> items, Consumer<byte[]> listener) throws Exception {
    try (var producer = CuratorQueues.builder(stage, 0, null).buildPriorityQueue(0)) {
      producer.start();
      for (byte[] item : items) {
        producer.put(item, rankOf(item));
      }
      checkState(producer.flushPuts(1, MINUTES), "puts did not finish");
    }
    // Its fastest setting: it never lists again to look for a more urgent item.
    var consumer = CuratorQueues.builder(stage, 0, listener).buildPriorityQueue(items.size());
    consumer.start();
    return consumer;
  }

  private static AutoCloseable curatorDelay(
      Stage stage, List<byte[]> items, Consumer<byte[]> listener) throws Exception {
    try (var producer = CuratorQueues.builder(stage, 0, null).buildDelayQueue()) {
      producer.start();
      for (byte[] item : items) {
        producer.put(item, dueTimeOf(item).toEpochMilli());
      }
      checkState(producer.flushPuts(1, MINUTES), "puts did not finish");
    }
    var consumer = CuratorQueues.builder(stage, 0, listener).buildDelayQueue();
    consumer.start();
    return consumer;
  }
}
