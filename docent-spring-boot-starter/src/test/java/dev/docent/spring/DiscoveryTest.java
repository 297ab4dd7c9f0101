package dev.docent.spring;

import static dev.docent.harness.EngineKind.BUNDLED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.cluster.Link;
import dev.docent.core.UnavailableException;
import dev.docent.harness.EnsembleTest;
import java.util.ArrayList;
import java.util.List;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.availability.AvailabilityChangeEvent;
import org.springframework.boot.availability.ReadinessState;
import org.springframework.cloud.client.discovery.DiscoveryClient;
import org.springframework.cloud.client.discovery.event.HeartbeatEvent;
import org.springframework.cloud.client.serviceregistry.Registration;

class DiscoveryTest extends AppFixture {
  private static final String PORT = "docent.discovery.instance-port=8080";

  private List<String> registered() throws InterruptedException {
    return operator().nodes().children("/services/shop");
  }

  @EnsembleTest
  void registrationFollowsReadinessStopsAndRestartsAndKeepsItsStatus() throws Exception {
    List<String> whileStarting = new ArrayList<>();
    var context =
        app()
            .with(PORT, "docent.discovery.instance-id=one", "docent.discovery.metadata.zone=eu")
            .with(ApplicationRunner.class, () -> arguments -> whileStarting.addAll(registered()))
            .start();
    DiscoveryClient discovery = context.getBean(DiscoveryClient.class);
    assertThat(whileStarting).isEmpty();
    assertThat(discovery.getInstances("shop"))
        .singleElement()
        .satisfies(one -> assertThat(one.getUri()).hasToString("http://127.0.0.1:8080"))
        .satisfies(one -> assertThat(one.getMetadata()).containsEntry("zone", "eu"));

    context.stop();
    assertThat(registered()).isEmpty();
    context.start();
    assertThat(registered()).containsExactly("one");

    Registration own = context.getBean(Registration.class);
    context.getBean(DocentServiceRegistry.class).setStatus(own, "OUT_OF_SERVICE");
    eventually().until(() -> discovery.getInstances("shop").isEmpty());
    AvailabilityChangeEvent.publish(context, ReadinessState.REFUSING_TRAFFIC);
    assertThat(registered()).isEmpty();
    AvailabilityChangeEvent.publish(context, ReadinessState.ACCEPTING_TRAFFIC);
    assertThat(operator().nodes().get("/services/shop/one").orElseThrow().text())
        .contains("\"instance_status\":\"OUT_OF_SERVICE\"");
  }

  @EnsembleTest
  void lookUpsAreLocalAndForeignNodesNeverFailThem() throws Exception {
    String node = "{\"name\":\"till\",\"id\":\"%s\",\"address\":\"h\",\"port\":1,%s}";
    put(
        "/services/eu/till/a",
        node.formatted("a", "\"payload\":{\"@class\":\"x.Y\",\"metadata\":7}"));
    put("/services/eu/till/b", node.formatted("b", "\"sslPort\":2,\"payload\":[1]"));
    put("/services/eu/till/c", "{\"name\":\"till\",\"id\":\"c\"}");
    put("/services/eu/till/d", "not JSON");
    Link link = ensemble.newLink();
    App app = app(link);
    var context = app.start();
    DiscoveryClient discovery = context.getBean(DiscoveryClient.class);
    var reactive = new DocentReactiveDiscoveryClient(context.getBean(ServiceDirectory.class), 0);

    assertThat(discovery.getInstances("/eu/till"))
        .map(instance -> instance.getUri().toString())
        .containsExactly("http://h:1", "https://h:2");
    assertThat(discovery.getServices()).containsExactly("eu");

    link.blackhole();
    assertThat(discovery.getInstances("/eu/till")).hasSize(2);
    assertThat(reactive.getInstances("/eu/till").collectList().block(LONG)).hasSize(2);
    assertThat(reactive.getServices().collectList().block(LONG)).containsExactly("eu");
    assertThat(app.events(HeartbeatEvent.class)).isEmpty();
    link.heal();

    operator().nodes().delete("/services/eu/till/a");
    eventually().until(() -> !app.events(HeartbeatEvent.class).isEmpty());
    assertThat(discovery.getInstances("/eu/till")).hasSize(1);
  }

  @EnsembleTest(engines = BUNDLED)
  void anInstanceThatStartsDuringALongOutageRegistersAfterIt() {
    Link link = deadLink();
    var context =
        app(link)
            .with(PORT, "docent.start-offline=true", "docent.connection-timeout=50ms")
            .with("docent.operation-timeout=500ms")
            .start();
    DiscoveryClient discovery = context.getBean(DiscoveryClient.class);
    assertThatThrownBy(discovery::getServices).isInstanceOf(UnavailableException.class);
    assertThatThrownBy(() -> discovery.getInstances("shop"))
        .isInstanceOf(UnavailableException.class);

    link.heal();

    eventually()
        .ignoreException(UnavailableException.class)
        .until(() -> discovery.getInstances("shop").size() == 1);
  }

  @EnsembleTest(engines = BUNDLED)
  void aRefusedRegistrationStopsTheStart() throws Exception {
    put("/services/shop/one", "");

    assertThatThrownBy(app().with(PORT, "docent.discovery.instance-id=one")::start)
        .hasMessageContaining("/services/shop/one is a persistent node");
  }

  /** A gateway builds its routes again only on a heartbeat. */
  @EnsembleTest(engines = BUNDLED)
  void servicesThatCouldNotBeListedAtTheStartAreAnnounced() {
    Link link = deadLink();
    App app = app(link).with("docent.start-offline=true", "docent.connection-timeout=50ms");
    DiscoveryClient discovery = app.start().getBean(DiscoveryClient.class);
    assertThatThrownBy(discovery::getServices).isInstanceOf(UnavailableException.class);

    link.heal();

    eventually().until(() -> !app.events(HeartbeatEvent.class).isEmpty());
  }
}
