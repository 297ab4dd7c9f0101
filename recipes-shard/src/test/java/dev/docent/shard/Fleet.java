package dev.docent.shard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.docent.cluster.Link;
import dev.docent.core.DocentClient;
import dev.docent.core.DocentException;
import dev.docent.harness.Ensemble;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.awaitility.core.ConditionFactory;

/** Members whose handlers note what they are told, and any grant that breaks a lease's rules. */
final class Fleet {
  static final String PATH = "/shards";

  /** A member's handler, which a test may extend. */
  class Worker implements ShardHandler {
    final List<String> calls = new CopyOnWriteArrayList<>();
    final List<Throwable> failures = new CopyOnWriteArrayList<>();
    final List<String> errors = new CopyOnWriteArrayList<>();
    final Map<Integer, Shard> running = new ConcurrentSkipListMap<>();
    ShardMember member;

    @Override
    public void onAssigned(Shard shard) throws Exception {
      onGrant(shard);
      calls.add("assigned " + shard.number());
      running.put(shard.number(), shard);
    }

    @Override
    public Optional<byte[]> onRevoked(Shard shard) throws Exception {
      calls.add("revoked " + shard.number() + (shard.isValid() ? "" : " while invalid"));
      running.remove(shard.number());
      return Optional.of(bytes("left by " + shard.token()));
    }

    @Override
    public void onLost(Shard shard) {
      calls.add("lost " + shard.number() + (shard.isValid() ? " while valid" : ""));
      running.remove(shard.number());
    }

    @Override
    public void onFailure(Shard shard, Throwable cause) {
      failures.add(cause);
    }

    @Override
    public void onError(DocentException error) {
      errors.add(error.getMessage());
    }
  }

  private final Ensemble ensemble;
  private final Map<Integer, Shard> latest = new HashMap<>();
  private final List<String> violations = new CopyOnWriteArrayList<>();
  private int grants;
  final Shards shards;

  Fleet(Ensemble ensemble, int count) throws InterruptedException {
    this.ensemble = ensemble;
    shards = new Shards(connect(ensemble.newLink()), PATH, count);
  }

  /** For a test that makes its own clients. */
  Fleet(Shards shards) {
    ensemble = null;
    this.shards = shards;
  }

  static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }

  static String checkpointOf(Shard shard) {
    return shard.checkpoint().map(data -> new String(data, UTF_8)).orElse("none");
  }

  static ConditionFactory eventually() {
    return await().pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(5)).atMost(60, SECONDS);
  }

  DocentClient connect(Link link) throws InterruptedException {
    return ensemble.closeAfter(DocentClient.connect(link.connectString()));
  }

  /** The same shards through a client of their own. */
  Shards over(Link link) throws InterruptedException {
    return new Shards(connect(link), PATH);
  }

  /** With no grace. */
  Worker join(String id) throws InterruptedException {
    return join(shards.member(id).grace(Duration.ZERO));
  }

  Worker join(ShardMember.Builder builder) throws InterruptedException {
    return join(builder, new Worker());
  }

  Worker join(ShardMember.Builder builder, Worker worker) throws InterruptedException {
    worker.member = builder.join(worker);
    return worker;
  }

  /** Waits until the workers run that many shards each, in any order. */
  void awaitCounts(List<Worker> workers, Integer... counts) {
    eventually()
        .untilAsserted(
            () ->
                assertThat(workers.stream().map(worker -> worker.running.size()))
                    .containsExactlyInAnyOrder(counts));
    assertThat(violations).isEmpty();
  }

  /** How many shards were assigned since the last call. */
  synchronized int newGrants() {
    int since = grants;
    grants = 0;
    return since;
  }

  private synchronized void onGrant(Shard shard) {
    grants++;
    Shard before = latest.put(shard.number(), shard);
    if (before != null && (before.isValid() || before.token() >= shard.token())) {
      violations.add(shard + " follows " + before + ", valid: " + before.isValid());
    }
  }
}
