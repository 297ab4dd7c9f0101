package dev.docent.core;

import static dev.docent.core.Fixtures.EMPTY;
import static dev.docent.core.Fixtures.eventually;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.cluster.Link;
import dev.docent.harness.EngineKind;
import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChoiceOfMemberTest {
  private static DocentClientBuilder over(Link first, Link second, int sessionSeconds) {
    return DocentClient.builder(first.connectString() + "," + second.connectString())
        .sessionTimeout(Duration.ofSeconds(sessionSeconds))
        .connectTimeout(Duration.ofSeconds(25));
  }

  @EnsembleTest
  void aSilentMemberDoesNotDelayTheStart(Ensemble ensemble) {
    Link silent = ensemble.newLink();
    silent.blackhole();

    // Each tries the two in an order of its own; ZooKeeper's client would give the first 30 s.
    for (int i = 0; i < 6; i++) {
      try (DocentClient client = over(silent, ensemble.newLink(), 60).connect()) {
        assertThat(client.state()).isEqualTo(ConnectionState.CONNECTED);
      }
    }
  }

  @EnsembleTest
  void aNameThatIsSlowToLookUpDoesNotDelayTheStart(Ensemble ensemble) {
    CompletableFuture<Void> nameService = new CompletableFuture<>();
    ensemble.closeAfter(() -> nameService.complete(null));
    for (int i = 0; i < 6; i++) {
      try (DocentClient client =
          DocentClient.builder("slow:1," + ensemble.connectString())
              .resolver(
                  name -> {
                    if (name.equals("slow")) {
                      nameService.join();
                    }
                    return new InetAddress[] {InetAddress.getLoopbackAddress()};
                  })
              .connect()) {
        assertThat(client.state()).isEqualTo(ConnectionState.CONNECTED);
      }
    }
  }

  @EnsembleTest(engines = EngineKind.BUNDLED)
  void membersThatAreDownAreAskedEverMoreRarely(Ensemble ensemble) {
    Link down = ensemble.newLink();
    down.refuse();
    List<Long> askedAt = new CopyOnWriteArrayList<>();
    ensemble.closeAfter(
        DocentClient.builder(down.connectString())
            .resolver(
                name -> {
                  askedAt.add(System.nanoTime());
                  return new InetAddress[] {InetAddress.getLoopbackAddress()};
                })
            .start());

    eventually().until(() -> askedAt.size() >= 14);

    assertThat(Duration.ofNanos(askedAt.get(13) - askedAt.get(0)))
        .isGreaterThan(Duration.ofMillis(500));
  }

  @EnsembleTest
  void aQuietMemberIsLeftForOneThatAnswers(Ensemble ensemble) throws Exception {
    Link first = ensemble.newLink();
    Link second = ensemble.newLink();
    second.refuse();
    DocentClient client = ensemble.closeAfter(over(first, second, 16).connect());
    long session = client.sessionId();
    second.heal();

    first.holdReplies();

    // ZooKeeper's client would wait for two thirds of the session.
    client.nodes().within(Duration.ofSeconds(10)).create("/moved", EMPTY);
    assertThat(second.sessionIds()).containsExactly(session);
  }

  @EnsembleTest
  void aStalledConnectionIsKeptWhileNoMemberAnswers(Ensemble ensemble) throws Exception {
    Link link = ensemble.newLink();
    DocentClient client =
        ensemble.closeAfter(
            DocentClient.builder(link.connectString())
                .sessionTimeout(Duration.ofSeconds(16))
                .connect());
    List<ConnectionState> states = new CopyOnWriteArrayList<>();
    client.onStateChange(states::add);

    link.delay(Duration.ofSeconds(1)).holdReplies();
    var read = client.asyncNodes().get("/");
    // The second connection is the probe for a better way.
    eventually().until(() -> link.connectionCount() > 1 || !states.isEmpty());
    link.release();

    assertThat(read.get(60, SECONDS)).isPresent();
    assertThat(states).isEmpty();
  }

  @Test
  void aMemberWithoutQuorumIsAskedButNeverOfferedASession() throws Exception {
    CountDownLatch probes = new CountDownLatch(20);
    AtomicInteger handshakes = new AtomicInteger();
    try (ServerSocket member = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
        DocentClient client = DocentClient.builder("127.0.0.1:" + member.getLocalPort()).start()) {
      while (probes.getCount() > 0) {
        answerWithoutQuorum(member, probes, handshakes);
      }

      assertThat(handshakes).hasValue(0);
      assertThatThrownBy(() -> client.nodes().within(Duration.ofMillis(1)).get("/"))
          .isInstanceOf(UnavailableException.class)
          .hasMessageContaining("no quorum");
    }
  }

  private static void answerWithoutQuorum(
      ServerSocket member, CountDownLatch probes, AtomicInteger handshakes) throws IOException {
    try (Socket caller = member.accept()) {
      if (!new String(caller.getInputStream().readNBytes(4), US_ASCII).equals("srvr")) {
        handshakes.incrementAndGet();
      }
      caller
          .getOutputStream()
          .write("This ZooKeeper instance is not currently serving requests\n".getBytes(US_ASCII));
      probes.countDown();
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "a:2181/app,b:2181/app",
        "a:2181/app, b:2181",
        "a/app,b/app",
        "a:2181/app;b:2181/app",
        "a:2181/app b:2181/app"
      })
  void aChrootThatRunsIntoTheNextServerIsRefused(String connectString) {
    assertThatThrownBy(() -> DocentClient.builder(connectString))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("Give the chroot once");
  }

  @EnsembleTest
  void aChrootMayHaveAnEscapedComma(Ensemble ensemble) throws Exception {
    try (DocentClient client = DocentClient.connect(ensemble.connectString() + "/a\\,b")) {
      client.nodes().create("/node", EMPTY, NodeOptions.persistent().withParents());
    }

    assertThat(ensemble.operator().exists("/a,b/node", false)).isNotNull();
  }
}
