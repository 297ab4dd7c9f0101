package dev.docent.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;
import dev.docent.membership.GroupMember;
import dev.docent.membership.ServiceInstance;
import dev.docent.membership.ServiceRegistration;
import dev.docent.membership.ServiceRegistry;
import dev.docent.membership.ServiceView;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.curator.x.discovery.ServiceDiscovery;
import org.apache.curator.x.discovery.ServiceDiscoveryBuilder;
import org.apache.curator.x.discovery.ServiceType;
import org.apache.curator.x.discovery.UriSpec;
import org.apache.curator.x.discovery.details.JsonInstanceSerializer;

/** Curator's service discovery and group members beside ours. */
class CuratorDiscoveryTest {
  private static final Duration LONG = Duration.ofSeconds(60);
  private static final String URI = "{scheme}://{address}:{port}/v1";

  /** An application's own payload. */
  public record Details(String zone) {}

  /** It holds nothing that outlives its client. */
  private static <T> ServiceDiscovery<T> discovery(Ensemble ensemble, Class<T> payload)
      throws Exception {
    ServiceDiscovery<T> discovery =
        ServiceDiscoveryBuilder.builder(payload)
            .client(Peers.curator(ensemble))
            .basePath("/services")
            .build();
    discovery.start();
    return discovery;
  }

  @EnsembleTest
  void weSeeTheirInstancesOfEveryType(Ensemble ensemble) throws Exception {
    ServiceDiscovery<Details> theirs = discovery(ensemble, Details.class);
    ServiceView view = new ServiceRegistry(Peers.docent(ensemble), "/services").resolve("api");
    for (ServiceType type : ServiceType.values()) {
      theirs.registerService(
          new org.apache.curator.x.discovery.ServiceInstance<>(
              "api",
              type.name(),
              "192.0.2.1",
              80,
              null,
              new Details("a"),
              7,
              type,
              new UriSpec(URI)));
    }

    assertThat(view.awaitInstances(4, LONG).orElseThrow())
        .allSatisfy(
            instance -> {
              assertThat(instance.hostAndPort()).isEqualTo("192.0.2.1:80");
              assertThat(instance.sslPort()).isEmpty();
              assertThat(instance.uriSpec()).hasValue(URI);
              assertThat(instance.registeredAt()).isEqualTo(Instant.ofEpochMilli(7));
              assertThat(instance.payloadJson()).hasValue(detailsJson("a"));
              assertThat(instance.payload(Details.class)).hasValue(new Details("a"));
            });
    theirs.unregisterService(theirs.queryForInstance("api", "STATIC"));
    await().atMost(LONG).until(() -> view.instances().size() == 3);
  }

  @EnsembleTest
  void theySeeOursWhateverPayloadTheyExpect(Ensemble ensemble) throws Exception {
    ServiceRegistry ours = new ServiceRegistry(Peers.docent(ensemble), "/services");
    ServiceInstance plain =
        ServiceInstance.builder("api")
            .id("a")
            .address("192.0.2.1")
            .port(80)
            .metadata("k", "v")
            .build();
    ServiceRegistration registration = ours.register(plain);
    assertThat(discovery(ensemble, Void.class).queryForInstance("api", "a").getPort())
        .isEqualTo(80);

    ServiceDiscovery<Details> theirs = discovery(ensemble, Details.class);
    registration.update(plain.toBuilder().payloadJson(detailsJson("b")).uriSpec(URI).build());
    var seen = theirs.queryForInstance("api", "a");
    assertThat(seen.getPayload()).isEqualTo(new Details("b"));
    assertThat(seen.buildUriSpec()).isEqualTo("http://192.0.2.1:80/v1");
    assertThat(registration.instance().uri()).hasValue(seen.buildUriSpec());
    assertThat(seen.getServiceType()).isEqualTo(ServiceType.DYNAMIC);
    assertThat(seen.isEnabled()).isTrue();

    registration.update(plain.toBuilder().enabled(false).build());
    assertThat(theirs.queryForInstance("api", "a").isEnabled()).isFalse();
    registration.close();
    assertThat(theirs.queryForInstances("api")).isEmpty();
  }

  @EnsembleTest
  void typedPayloadsOfEveryShapePassBothWays(Ensemble ensemble) throws Exception {
    ServiceRegistry ours = new ServiceRegistry(Peers.docent(ensemble), "/services");
    ServiceDiscovery<Object> theirs = discovery(ensemble, Object.class);
    List<Object> payloads =
        List.of(
            new Details("a"),
            "text",
            7,
            8L,
            0.5,
            true,
            new BigDecimal("1.00000000000000000010"),
            ServiceType.STATIC,
            new UUID(1, 2),
            new int[] {1, 2},
            new HashMap<>(Map.of("k", "v")),
            new ArrayList<>(List.of("a", "b")));
    for (Object payload : payloads) {
      String name = payload.getClass().getSimpleName();
      theirs.registerService(
          org.apache.curator.x.discovery.ServiceInstance.builder()
              .name(name)
              .payload(payload)
              .build());
      ours.register(ServiceInstance.builder(name).payload(payload).build());

      assertThat(theirs.queryForInstances(name))
          .hasSize(2)
          .allSatisfy(seen -> assertThat(seen.getPayload()).isEqualTo(payload));
      List<ServiceInstance> both = ours.resolve(name).awaitInstances(2, LONG).orElseThrow();
      assertThat(both.get(0).payloadJson()).isEqualTo(both.get(1).payloadJson());
      assertThat((Object) both.get(0).payload(payload.getClass()).orElseThrow()).isEqualTo(payload);
    }

    ours.register(ServiceInstance.builder("HashMap").id("of").payload(Map.of("k", "v")).build());
    assertThat(theirs.queryForInstance("HashMap", "of").getPayload()).isEqualTo(Map.of("k", "v"));
  }

  @EnsembleTest
  void noPayloadThatWouldFailTheirQueryGetsIn(Ensemble ensemble) throws Exception {
    ServiceDiscovery<Details> theirs = discovery(ensemble, Details.class);
    theirs.registerService(
        org.apache.curator.x.discovery.ServiceInstance.<Details>builder()
            .name("api")
            .address("192.0.2.1")
            .payload(new Details("a"))
            .build());
    ServiceRegistry ours = new ServiceRegistry(Peers.docent(ensemble), "/services");

    for (String json : List.of("{\"zone\":\"b\"}", "\"b\"", "{\"@class\":\"x.Other\"}")) {
      assertThatThrownBy(
              () -> ours.register(ServiceInstance.builder("api").payloadJson(json).build()))
          .hasMessageContaining("uncheckedPayloadJson()");
    }
    ours.register(ServiceInstance.builder("api").payloadJson(detailsJson("b")).build());

    assertThat(theirs.queryForInstances("api")).hasSize(2);
  }

  @EnsembleTest
  void aPlainInstanceIsWrittenByteForByteAsCuratorWritesIt(Ensemble ensemble) throws Exception {
    ServiceInstance instance = ServiceInstance.of("api", "192.0.2.1", 80);
    new ServiceRegistry(Peers.docent(ensemble), "/services").register(instance);
    byte[] written = ensemble.operator().getData("/services/api/" + instance.id(), false, null);

    JsonInstanceSerializer<Void> curators = new JsonInstanceSerializer<>(Void.class);
    assertThat(new String(written, UTF_8))
        .isEqualTo(new String(curators.serialize(curators.deserialize(written)), UTF_8));
  }

  @EnsembleTest
  void membersOfBothLibrariesShareAGroup(Ensemble ensemble) throws Exception {
    GroupMember ours = GroupMember.join(Peers.docent(ensemble), "/group", "ours", new byte[] {1});
    try (var theirs =
        new org.apache.curator.framework.recipes.nodes.GroupMember(
            Peers.curator(ensemble), "/group", "theirs", new byte[] {2})) {
      theirs.start();

      assertThat(ours.view().awaitMembers(2, LONG).orElseThrow().get("theirs").payload())
          .containsExactly(2);
      await()
          .atMost(LONG)
          .untilAsserted(
              () -> assertThat(theirs.getCurrentMembers().get("ours")).containsExactly(1));
    }
    await().atMost(LONG).until(() -> ours.getCurrentMembers().size() == 1);
  }

  private static String detailsJson(String zone) {
    return "{\"@class\":\"%s\",\"zone\":\"%s\"}".formatted(Details.class.getName(), zone);
  }
}
