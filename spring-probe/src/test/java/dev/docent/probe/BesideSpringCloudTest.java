package dev.docent.probe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.docent.harness.EngineKind;
import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;

/** The same application and properties, on the real Spring Cloud ZooKeeper and on Docent. */
class BesideSpringCloudTest {
  private static final HttpClient HTTP = HttpClient.newHttpClient();

  private static int start(Ensemble ensemble, Side side, String name) throws Exception {
    var probe =
        side.start(
            "--spring.application.name=" + name,
            "--spring.cloud.zookeeper.connect-string=" + ensemble.newLink().connectString(),
            "--spring.cloud.zookeeper.discovery.metadata.zone=" + name + "-zone",
            "--spring.cloud.loadbalancer.cache.enabled=false",
            "--docent.discovery.shutdown-delay=0");
    ensemble.closeAfter(probe.getValue());
    return probe.getKey();
  }

  private static String ask(int port, String method, String path) throws Exception {
    var request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
            .method(method, HttpRequest.BodyPublishers.noBody());
    return HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString()).body();
  }

  @EnsembleTest(engines = EngineKind.APACHE)
  void eachFindsAndCallsTheOtherUntilThatIsOutOfService(Ensemble ensemble) throws Exception {
    int ours = start(ensemble, Side.DOCENT, "new");
    int theirs = start(ensemble, Side.SPRING_CLOUD, "old");

    assertThat(ask(ours, "GET", "/call/old")).isEqualTo("old on ZookeeperServiceRegistry");
    assertThat(ask(theirs, "GET", "/call/new")).isEqualTo("new on DocentServiceRegistry");
    String instance = "[http://127.0.0.1:%d {instance_status=UP, zone=%s-zone}]";
    for (int port : List.of(ours, theirs)) {
      assertThat(ask(port, "GET", "/instances/old")).isEqualTo(instance.formatted(theirs, "old"));
      assertThat(ask(port, "GET", "/instances/new")).isEqualTo(instance.formatted(ours, "new"));
    }

    ask(ours, "POST", "/status/OUT_OF_SERVICE");
    ask(theirs, "POST", "/status/OUT_OF_SERVICE");

    assertThat(ask(theirs, "GET", "/call/new")).contains("Internal Server Error");
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> ask(ours, "GET", "/instances/old").equals("[]"));
  }

  @EnsembleTest(engines = EngineKind.BUNDLED)
  void bothOnOneClassPathAreRefused(Ensemble ensemble) {
    assertThatThrownBy(() -> start(ensemble, Side.BOTH, "both"))
        .rootCause()
        .hasMessageContaining("Remove or exclude the spring-cloud-starter-zookeeper");
  }
}
