package dev.docent.lock;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.cluster.Interception;
import dev.docent.cluster.Link;
import dev.docent.cluster.OpKind;
import dev.docent.cluster.Request;
import dev.docent.core.Contender;
import dev.docent.core.Lease;
import dev.docent.core.NodeOptions;
import dev.docent.harness.EnsembleTest;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Timeout;

class LocksByKeyTest extends MutexFixture {
  /**
   * Run with {@code -Ddocent.keys=100000} for a count that the ensemble's reaper cannot keep up
   * with.
   */
  private static final int KEYS = Integer.getInteger("docent.keys", 300);

  private void awaitNoKeys() {
    eventually().until(() -> operator().nodes().children(PATH).isEmpty());
  }

  @EnsembleTest
  void rawKeysAreAppendedAsTheyAreOrRefused() throws Exception {
    LocksByKey raw = LocksByKey.withRawKeys(client(), "/raw");

    raw.forKey("eu/order 7").acquire();

    assertThat(new InterProcessMutex(client(), "/raw/eu/order 7").tryAcquire(Duration.ZERO))
        .isEmpty();
    assertThatThrownBy(() -> raw.forKey("../7")).isInstanceOf(IllegalArgumentException.class);
  }

  @EnsembleTest
  void aKeyExcludesOnlyItselfAndIsReenteredThroughAnyOfItsMutexes() throws Exception {
    LocksByKey locks = new LocksByKey(client(), PATH, "billing");
    LocksByKey rival = new LocksByKey(client(), PATH);

    locks.forKey("ann").acquire();
    assertThat(locks.forKey("ann").acquire(0, SECONDS)).isTrue();
    assertThat(locks.forKey("bob").isAcquiredInThisProcess()).isFalse();
    rival.forKey("bob").acquire().close();
    locks.forKey("ann").release();

    assertThat(rival.forKey("ann").tryAcquire(Duration.ZERO)).isEmpty();
    assertThat(rival.forKey("ann").holder().map(Contender::description)).contains("billing");
    locks.forKey("ann").release();
    awaitNoKeys();
  }

  @EnsembleTest
  void anyStringIsAKeyOfItsOwn() throws Exception {
    LocksByKey locks = new LocksByKey(client(), PATH);
    String huge = "x".repeat(2_000_000);
    List<String> keys =
        List.of(
            "",
            ".",
            "..",
            "/",
            "a/b",
            "a%2Fb",
            "A/b",
            "\0",
            "😀",
            "\ud83d",
            "\ude00",
            "?",
            huge,
            huge + "x");

    for (String key : keys) {
      assertThat(locks.forKey(key).tryAcquire(Duration.ZERO)).isPresent();
    }

    assertThat(operator().nodes().children(PATH)).hasSameSizeAs(keys);
    // Other processes and later versions must arrive at the same names.
    assertThat(locks.pathOf("user:ann@é/1 2")).isEqualTo(PATH + "/user:ann@%C3%A9%2F1%202");
    assertThat(locks.pathOf(""))
        .isEqualTo(PATH + "/%%e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
  }

  @EnsembleTest
  @Timeout(value = 20, unit = MINUTES)
  void distinctKeysLeaveNothingInTheClientOrTheTree() throws Exception {
    Link link = ensemble.newLink();
    LocksByKey locks = new LocksByKey(client(link, LONG), PATH);
    List<WeakReference<Object>> traces = new ArrayList<>();

    for (int n = 0; n < KEYS; n++) {
      InterProcessMutex mutex = locks.forKey("key " + n);
      try (Lease lease = n % 2 == 0 ? mutex.acquire() : mutex.tryAcquire(LONG).orElseThrow()) {
        if (n < 100) {
          traces.add(new WeakReference<>(mutex));
          traces.add(new WeakReference<>(lease));
        }
      }
    }

    awaitNoKeys();
    eventually().until(() -> link.watchCount() == 0);
    eventually()
        .pollInterval(Duration.ofMillis(200))
        .until(
            () -> {
              System.gc();
              return traces.stream().allMatch(trace -> trace.refersTo(null));
            });
    assertThat(locks.forKey("key 0").isAcquiredInThisProcess()).isFalse();
  }

  @EnsembleTest
  void aNewKeyIsOneRoundTrip() throws Exception {
    Link link = ensemble.newLink();
    LocksByKey locks = new LocksByKey(client(link, LONG), PATH);
    operator().nodes().create(PATH, new byte[0], NodeOptions.persistent().withParents());
    link.resetTraffic();

    link.holdReplies();
    CompletableFuture<Lease> acquiring = locks.forKey("new").acquireAsync();
    eventually().until(() -> link.traffic().requests() == 3);
    link.dropRequest(Request.any()).then(link::refuse);
    link.release();

    assertThat(acquiring.get().isValid()).isTrue();
  }

  @EnsembleTest
  void anAcquireSucceedsThoughItsParentGoesUnderIt() throws Exception {
    Link link = ensemble.newLink();
    LocksByKey locks = new LocksByKey(client(link, LONG), PATH);
    Lease last = new LocksByKey(client(), PATH).forKey("k").acquire();
    Interception create = link.holdRequestsFrom(Request.of(OpKind.CREATE, PATH + "/k/"));
    CompletableFuture<Lease> next = locks.forKey("k").acquireAsync();
    create.await();

    last.close();
    eventually()
        .until(
            () -> {
              ensemble.reapNow();
              return operator().nodes().stat(PATH).isEmpty();
            });
    link.release();

    assertThat(next.get().token()).isGreaterThan(last.token());
  }

  @EnsembleTest
  void theLastToLeaveRemovesTheKeyEvenIfItNeverHeldOrItsSessionExpired() throws Exception {
    Link link = ensemble.newLink();
    LocksByKey locks = new LocksByKey(client(link, LONG), PATH);
    Lease plain = new InterProcessMutex(client(), locks.pathOf("waited")).acquire();
    CompletableFuture<Lease> waiter = locks.forKey("waited").acquireAsync();
    awaitWatching(link);
    link.holdReplies();
    plain.close();
    waiter.cancel(false);
    link.release();
    awaitNoKeys();

    locks.forKey("expired").acquire();
    ensemble.expireSession(link);
    awaitNoKeys();
  }
}
