package dev.docent.system.upgrade;

import static dev.docent.system.upgrade.Fleet.SIZE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.docent.config.Config;
import dev.docent.config.ConfigTree;
import dev.docent.config.LiveValue;
import dev.docent.config.Topic;
import dev.docent.config.TopicListener;
import dev.docent.config.TopicMessage;
import dev.docent.config.TopicPosition;
import dev.docent.core.Codec;
import dev.docent.core.DocentClient;
import dev.docent.core.Lease;
import dev.docent.core.Subscription;
import dev.docent.leader.LeaderLatch;
import dev.docent.lock.InterProcessMultiLock;
import dev.docent.lock.InterProcessMutex;
import dev.docent.lock.InterProcessSemaphoreMutex;
import dev.docent.lock.InterProcessSemaphoreV2;
import dev.docent.lock.LocksByKey;
import dev.docent.membership.GroupMember;
import dev.docent.membership.ServiceInstance;
import dev.docent.membership.ServiceRegistry;
import dev.docent.queue.Claim;
import dev.docent.queue.DistributedDelayQueue;
import dev.docent.queue.DistributedPriorityQueue;
import dev.docent.queue.DistributedQueue;
import dev.docent.queue.QueueOptions;
import dev.docent.queue.WorkQueue;
import dev.docent.rwlock.InterProcessReadWriteLock;
import dev.docent.sync.Decision;
import dev.docent.sync.DistributedAtomicLong;
import dev.docent.sync.DistributedBarrier;
import dev.docent.sync.DistributedCountDownLatch;
import dev.docent.sync.DistributedDoubleBarrier;
import dev.docent.sync.IdGenerator;
import dev.docent.sync.Proposal;
import dev.docent.sync.Round;
import dev.docent.sync.TransactionHandler;
import dev.docent.sync.TwoPhaseCoordinator;
import dev.docent.sync.TwoPhaseParticipant;
import dev.docent.sync.WorkerId;
import dev.docent.sync.WorkerIds;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.LongStream;

/**
 * One member's part in each recipe. The class is loaded once for each version, so it may call only
 * what the release has. Every member runs a public method at the same time, on the same path.
 */
public final class Duties {
  private static final Codec<String> TEXT = Codec.text();
  private static final Duration PATIENCE = Duration.ofSeconds(30);
  private static final int TURNS = 8;
  private static final List<Long> EVERY_TURN = LongStream.range(0, SIZE * TURNS).boxed().toList();

  private final DocentClient client;
  private final String path;
  private final Fleet fleet;
  private final int me;

  private Duties(DocentClient client, String path, Fleet fleet, int me) {
    this.client = client;
    this.path = path;
    this.fleet = fleet;
    this.me = me;
  }

  public static void perform(String duty, String path, Fleet fleet, int me) throws Exception {
    try (DocentClient client = DocentClient.connect(fleet.connectString)) {
      fleet.together();
      Duties.class.getMethod(duty).invoke(new Duties(client, path, fleet, me));
      fleet.together();
    }
  }

  public void mutex() throws Exception {
    InterProcessMutex mutex = new InterProcessMutex(client, path);
    takeTurns(() -> mutex.acquire());
  }

  public void semaphoreMutex() throws Exception {
    InterProcessSemaphoreMutex mutex = new InterProcessSemaphoreMutex(client, path);
    takeTurns(() -> mutex.acquire());
  }

  public void locksByKey() throws Exception {
    takeTurns(() -> new LocksByKey(client, path).forKey("a/b ü").acquire());
  }

  public void multiLock() throws Exception {
    var both = new InterProcessMultiLock(client, List.of(path + "/a", path + "/b"));
    for (int turn = 0; turn < TURNS; turn++) {
      hold(both.acquire(), 1);
    }
  }

  public void semaphore() throws Exception {
    var semaphore = new InterProcessSemaphoreV2(client, path, 2);
    for (int turn = 0; turn < TURNS; turn++) {
      hold(semaphore.acquire(), 2);
    }
  }

  public void readWriteLock() throws Exception {
    var lock = new InterProcessReadWriteLock(client, path);
    takeTurns(
        () -> {
          try (Lease reading = lock.readLock().acquire()) {
            assertThat(fleet.inside).hasValue(0);
          }
          return lock.writeLock().acquire();
        });
  }

  public void election() throws Exception {
    try (LeaderLatch latch = new LeaderLatch(client, path, "m" + me)) {
      latch.start();
      await().until(() -> latch.participants().size() == SIZE);
      fleet.together();
      fleet.record.add(latch.await().token());
      assertThat(fleet.inside.incrementAndGet()).isOne();
      assertThat(latch.leader().orElseThrow().id()).isEqualTo("m" + me);
      fleet.inside.decrementAndGet();
    }
    fleet.together();
    assertThat(fleet.record).hasSize(SIZE).isSorted();
  }

  public void boundedQueue() throws Exception {
    var options = QueueOptions.defaults().withCapacity(SIZE * TURNS);
    var queue = new DistributedQueue<>(client, path, TEXT, options);
    inEachTurn(turn -> queue.put("" + turn));
    assertThat(queue.tryPut("one too many", Duration.ZERO)).isFalse();
    fleet.together();
    drain(queue);
  }

  public void priorityQueue() throws Exception {
    var queue = new DistributedPriorityQueue<>(client, path, TEXT);
    inEachTurn(turn -> queue.put("" + turn, (int) turn % 5));
    drain(queue);
  }

  public void delayQueue() throws Exception {
    var queue = new DistributedDelayQueue<>(client, path, TEXT);
    inEachTurn(turn -> queue.put("" + turn, Instant.now().minusSeconds(turn)));
    drain(queue);
  }

  public void waitingConsumersAndDeadLetters() throws Exception {
    var queue = new DistributedQueue<>(client, path, TEXT);
    var taking = queue.takeAsync();
    fleet.together();
    queue.put("" + me);
    taking.get().reject("refused by " + me);
    fleet.together();
    var letters = queue.deadLetters().list(SIZE);
    assertThat(letters).hasSize(SIZE).anyMatch(letter -> letter.cause().endsWith("by " + me));
    fleet.together();
    assertThat(queue.deadLetters().requeue(letters.get(me).id())).isTrue();
    queue.take().acknowledge();
    fleet.together();
    assertThat(queue.size() + queue.deadLetters().count()).isZero();
  }

  public void config() throws Exception {
    Config<String> config = new Config<>(client, path + "/n", TEXT).withDefault("0").withHistory(5);
    try (LiveValue<String> live = config.watch();
        ConfigTree<String> tree = ConfigTree.watch(client, path, TEXT)) {
      inEachTurn(turn -> config.update(text -> "" + (Integer.parseInt(text) + 1)));
      String last = "" + SIZE * TURNS;
      await().until(live::get, last::equals);
      await().untilAsserted(() -> assertThat(tree.snapshot().values()).containsExactly(last));
      assertThat(config.history()).extracting(r -> r.value()).contains("" + (SIZE * TURNS - 1));
      fleet.together();
      if (me == 0) {
        config.rollback();
      }
      await().until(live::get, ("" + (SIZE * TURNS - 1))::equals);
    }
  }

  public void topic() throws Exception {
    Topic<String> topic = new Topic<>(client, path, TEXT);
    List<Long> heard = new CopyOnWriteArrayList<>();
    TopicListener<String> listener =
        new TopicListener<>() {
          @Override
          public void onMessage(TopicMessage<String> message) {
            heard.add(Long.valueOf(message.value()));
          }

          @Override
          public void onGap(TopicPosition expected, TopicPosition resumed) {
            heard.add(-1L);
          }
        };
    try (Subscription subscription = topic.subscribe(TopicPosition.OLDEST, listener)) {
      inEachTurn(turn -> topic.publish("" + turn));
      await()
          .untilAsserted(() -> assertThat(heard).containsExactlyInAnyOrderElementsOf(EVERY_TURN));
    }
  }

  public void group() throws Exception {
    try (GroupMember member = GroupMember.join(client, path, "m" + me, new byte[0])) {
      member.setPayload("ready".getBytes(UTF_8));
      await()
          .untilAsserted(
              () ->
                  assertThat(member.view().members().values())
                      .hasSize(SIZE)
                      .allMatch(other -> other.text().equals("ready")));
      fleet.together();
    }
  }

  public void services() throws Exception {
    ServiceRegistry registry = new ServiceRegistry(client, path);
    try (var own = registry.register(ServiceInstance.of("orders", "192.0.2.1", 8000 + me));
        var view = registry.resolve("orders")) {
      assertThat(view.awaitInstances(SIZE, PATIENCE).orElseThrow())
          .extracting(instance -> instance.port().orElseThrow())
          .containsExactlyInAnyOrder(8000, 8001, 8002, 8003);
      fleet.together();
    }
  }

  public void counter() throws Exception {
    var counter = new DistributedAtomicLong(client, path);
    inEachTurn(turn -> fleet.record.add(counter.incrementAndGet() - 1));
    assertThat(fleet.record).containsExactlyInAnyOrderElementsOf(EVERY_TURN);
  }

  public void ids() throws Exception {
    IdGenerator ids =
        me < 2 ? new IdGenerator(client, path) : IdGenerator.inBlocks(client, path, 3);
    inEachTurn(turn -> fleet.record.add(ids.next()));
    assertThat(fleet.record).hasSize(SIZE * TURNS).doesNotHaveDuplicates();
  }

  public void workerIds() throws Exception {
    try (WorkerId id = new WorkerIds(client, path, SIZE).acquire()) {
      fleet.record.add((long) id.id());
      fleet.together();
    }
    assertThat(fleet.record).containsExactlyInAnyOrder(0L, 1L, 2L, 3L);
  }

  public void barrier() throws Exception {
    var barrier = new DistributedBarrier(client, path);
    barrier.setBarrier();
    assertThat(barrier.tryWaitOnBarrier(Duration.ZERO)).isFalse();
    fleet.together();
    if (me == 0) {
      barrier.removeBarrier();
    }
    assertThat(barrier.tryWaitOnBarrier(PATIENCE)).isTrue();
  }

  public void doubleBarrier() throws Exception {
    var barrier = new DistributedDoubleBarrier(client, path, SIZE);
    for (int round = 1; round <= TURNS; round++) {
      fleet.inside.incrementAndGet();
      Round entered = barrier.enter();
      assertThat(fleet.inside).hasValue(round * SIZE);
      entered.leave();
    }
  }

  public void latch() throws Exception {
    var latch = new DistributedCountDownLatch(client, path, SIZE);
    for (int opening = 1; opening <= SIZE; opening++) {
      fleet.inside.incrementAndGet();
      latch.countDown();
      assertThat(latch.tryAwait(PATIENCE)).isTrue();
      assertThat(fleet.inside).hasValue(opening * SIZE);
      fleet.together();
      if (me == opening - 1) {
        latch.reset();
      }
      fleet.together();
    }
  }

  public void twoPhaseCommit() throws Exception {
    List<String> applied = new CopyOnWriteArrayList<>();
    TransactionHandler handler =
        new TransactionHandler() {
          @Override
          public boolean prepare(Proposal proposal) {
            return !proposal.text().equals("vetoed by " + me);
          }

          @Override
          public void commit(Proposal proposal) {
            applied.add(proposal.text());
          }

          @Override
          public void abort(Proposal proposal) {}
        };
    List<String> all = List.of("m0", "m1", "m2", "m3");
    try (var participant = TwoPhaseParticipant.start(client, path, "m" + me, handler)) {
      fleet.together();
      var coordinator = new TwoPhaseCoordinator(client, path);
      for (String text : List.of("vetoed by " + (me + 1) % SIZE, "m" + me)) {
        Decision decision = coordinator.execute(text.getBytes(UTF_8), all, PATIENCE);
        assertThat(decision.committed()).as(decision.reason()).isEqualTo(all.contains(text));
        assertThat(coordinator.awaitApplied(decision, PATIENCE)).isTrue();
      }
      fleet.together();
      assertThat(applied).containsExactlyInAnyOrderElementsOf(all);
    }
  }

  private interface Turn {
    void take(long turn) throws Exception;
  }

  /** Takes this member's share of {@link #EVERY_TURN}, and waits for the others to take theirs. */
  private void inEachTurn(Turn action) throws Exception {
    for (int turn = 0; turn < TURNS; turn++) {
      action.take(me * TURNS + turn);
    }
    fleet.together();
  }

  private void takeTurns(Callable<Lease> exclusive) throws Exception {
    inEachTurn(
        turn -> {
          Lease lease = exclusive.call();
          fleet.record.add(lease.token());
          hold(lease, 1);
        });
    assertThat(fleet.record).hasSize(SIZE * TURNS).isSorted().doesNotHaveDuplicates();
  }

  private void hold(Lease lease, int limit) throws Exception {
    try (lease) {
      assertThat(fleet.inside.incrementAndGet()).isLessThanOrEqualTo(limit);
      client.nodes().sync(); // Long enough for a rival to be let in wrongly.
      fleet.inside.decrementAndGet();
    }
  }

  /** Every item fails once, so that one version reads the attempt that the other recorded. */
  private void drain(WorkQueue<String> queue) throws Exception {
    while (queue.size() > 0) {
      for (Claim<String> claim : queue.tryTakeBatch(3, Duration.ofMillis(50))) {
        if (claim.attempt() == 1) {
          claim.release("first try");
        } else {
          assertThat(claim.lastFailure()).contains("first try");
          fleet.record.add(Long.valueOf(claim.item()));
          claim.acknowledge();
        }
      }
    }
    fleet.together();
    assertThat(fleet.record).containsExactlyInAnyOrderElementsOf(EVERY_TURN);
  }
}
