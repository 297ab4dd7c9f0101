package dev.docent.shop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.docent.cluster.Link;
import dev.docent.core.DocentClient;
import dev.docent.core.NodeOptions;
import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;
import dev.docent.spring.DocentLeaderInitiator;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.springframework.boot.SpringApplication;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.discovery.DiscoveryClient;
import org.springframework.cloud.client.serviceregistry.Registration;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;

/** Three shops, each on a link of its own to three members. */
class FleetTest {
  private static final HttpClient HTTP = HttpClient.newHttpClient();

  private record Shop(ConfigurableApplicationContext context, Link link) {
    String id() {
      return context.getBean(Registration.class).getInstanceId();
    }

    boolean leads() {
      return context.getBean(DocentLeaderInitiator.class).getContext().isLeader();
    }

    List<String> peers() {
      return context.getBean(DiscoveryClient.class).getInstances("shop").stream()
          .map(ServiceInstance::getInstanceId)
          .toList();
    }

    String ask(String method, String path) {
      URI uri = context.getBean(Registration.class).getUri().resolve(path);
      var request = HttpRequest.newBuilder(uri).method(method, HttpRequest.BodyPublishers.noBody());
      var response = HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString()).join();
      assertThat(response.statusCode()).as("%s: %s", uri, response.body()).isEqualTo(200);
      return response.body();
    }
  }

  private final List<Shop> shops = new ArrayList<>();
  private final Queue<Instant> reports = new ConcurrentLinkedQueue<>();
  private Ensemble ensemble;

  @EnsembleTest(members = 3)
  void aFleetGoesThroughFaultsAConfigPushAndARollingRestart(Ensemble started) throws Exception {
    ensemble = started;
    IntStream.range(0, 3).forEach(n -> shops.add(startShop()));
    awaitWholeFleetAtWork();
    assertThat(shops.get(0).ask("GET", "/actuator/health"))
        .contains("\"zookeeper\":{\"status\":\"UP\"}");
    assertThat(shops.get(0).ask("GET", "/actuator/metrics")).contains("docent.client.connected");

    killTheEnsemblesLeader();
    killTheFleetsLeader();
    expireTheNextLeadersSession();
    pushAPrice();
    restartEachUnderTraffic();

    assertThat(shops.parallelStream().map(shop -> shop.ask("POST", "/orders")))
        .containsExactlyInAnyOrder("order 1", "order 2", "order 3");
    assertThat(reports).doesNotHaveDuplicates();
  }

  private void killTheEnsemblesLeader() {
    ensemble.kill(ensemble.leader());
    awaitWholeFleetAtWork();
  }

  /** To the others, an instance that is cut off has crashed. */
  private void killTheFleetsLeader() {
    Shop leader = leader();
    long session = leader.link.sessionId();
    leader.link.refuse();
    leader.link.reset();
    ensemble.expireSession(session);
    List<Shop> others = shops.stream().filter(shop -> !shop.equals(leader)).toList();
    eventually().until(() -> others.stream().anyMatch(Shop::leads));
    eventually().until(() -> others.stream().noneMatch(shop -> shop.peers().contains(leader.id())));
    awaitAReport();
    leader.link.heal();
    awaitWholeFleetAtWork();
  }

  private void expireTheNextLeadersSession() {
    Shop leader = leader();
    ensemble.expireSession(leader.link);
    eventually().until(() -> !leader.leads());
    awaitWholeFleetAtWork();
  }

  private void pushAPrice() throws InterruptedException {
    try (DocentClient operator = DocentClient.connect(ensemble.newLink().connectString())) {
      NodeOptions options = NodeOptions.persistent().withParents();
      operator.nodes().create("/config/shop/prices/tea", "5".getBytes(UTF_8), options);
    }
    shops.forEach(shop -> eventually().until(() -> shop.ask("GET", "/price").startsWith("5 at")));
  }

  private void restartEachUnderTraffic() {
    for (int n = 0; n < shops.size(); n++) {
      Shop leaving = shops.get(n);
      Shop caller = shops.get((n + 1) % shops.size());
      eventually().until(() -> caller.ask("GET", "/quote").endsWith(leaving.id()));

      // Nothing retries, so a request that is routed to a closed port fails the test.
      CompletableFuture<Void> closing = CompletableFuture.runAsync(leaving.context::close);
      while (!closing.isDone()) {
        caller.ask("GET", "/quote");
      }
      closing.join();
      shops.forEach(inTurn -> caller.ask("GET", "/quote"));

      shops.set(n, startShop());
      assertThat(shops.get(n).ask("GET", "/price")).startsWith("5 at");
    }
    awaitWholeFleetAtWork();
  }

  private Shop startShop() {
    Link link = ensemble.newLink();
    SpringApplication application = new SpringApplication(ShopApplication.class);
    application.setRegisterShutdownHook(false);
    application.addListeners(
        ApplicationListener.forPayload(
            payload -> {
              if (payload instanceof BackOffice.Reporting report) {
                reports.add(report.due());
              }
            }));
    var context =
        application.run(
            "--docent.connect-string=" + link.connectString(),
            "--shop.report-cron=* * * * * *",
            "--spring.cloud.loadbalancer.retry.enabled=false");
    return new Shop(ensemble.closeAfter(context), link);
  }

  private void awaitWholeFleetAtWork() {
    List<String> ids = shops.stream().map(Shop::id).toList();
    eventually().until(() -> shops.stream().allMatch(shop -> shop.peers().containsAll(ids)));
    eventually().until(() -> shops.stream().filter(Shop::leads).count() == 1);
    awaitAReport();
  }

  private void awaitAReport() {
    int before = reports.size();
    eventually().until(() -> reports.size() > before);
  }

  private Shop leader() {
    return eventually()
        .until(() -> shops.stream().filter(Shop::leads).findAny(), Optional::isPresent)
        .orElseThrow();
  }

  private static ConditionFactory eventually() {
    return Awaitility.await().pollInterval(Duration.ofMillis(20)).atMost(Duration.ofSeconds(60));
  }
}
