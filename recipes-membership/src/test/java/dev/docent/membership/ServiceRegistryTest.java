package dev.docent.membership;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.google.common.net.InetAddresses;
import dev.docent.cluster.Link;
import dev.docent.core.DocentClient;
import dev.docent.core.DocentException;
import dev.docent.core.NodeOptions;
import dev.docent.core.RefusedException;
import dev.docent.core.WatchListener;
import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ServiceRegistryTest extends GroupFixture {
  private static ServiceRegistry registry(DocentClient client) {
    return new ServiceRegistry(client, "/services");
  }

  private static ServiceInstance instance(String id) {
    return ServiceInstance.builder("api").id(id).address(id + ".example").port(80).build();
  }

  private static Map<String, Long> tally(int times, IntFunction<Optional<ServiceInstance>> choose) {
    return IntStream.range(0, times)
        .mapToObj(n -> choose.apply(n).orElseThrow().id())
        .collect(groupingBy(id -> id, counting()));
  }

  private static List<String> owners(ServiceView view) {
    return IntStream.range(0, 300).mapToObj(n -> view.byKey("k" + n).orElseThrow().id()).toList();
  }

  @EnsembleTest
  void choosersShareTheLoadAndPassOverWhatIsDownOrDisabled(Ensemble ensemble) throws Exception {
    ServiceRegistry registry = registry(client(ensemble));
    ServiceView view = registry.resolve("api");
    assertThat(view.roundRobin()).isEmpty();
    assertThat(view.byKey("k")).isEmpty();
    ServiceRegistration a = registry.register(instance("a"));
    ServiceRegistration b = registry.register(instance("b"));
    registry.register(instance("c"));
    assertThat(view.awaitInstances(3, LONG)).isPresent();
    assertThat(registry.names()).containsExactly("api");

    assertThat(tally(30, n -> view.roundRobin())).isEqualTo(Map.of("a", 10L, "b", 10L, "c", 10L));
    assertThat(tally(300, n -> view.random())).containsOnlyKeys("a", "b", "c");
    assertThat(tally(3000, n -> view.byKey("k" + n)).values()).hasSize(3).allMatch(n -> n > 900);

    List<String> before = owners(view);
    view.markDown(a.instance(), Duration.ofDays(1_000_000));
    List<String> after = owners(view);
    assertThat(after).doesNotContain("a");
    assertThat(IntStream.range(0, 300).filter(n -> !before.get(n).equals(after.get(n))))
        .allMatch(moved -> before.get(moved).equals("a"));

    b.update(b.instance().toBuilder().enabled(false).build());
    await().until(() -> view.available().size() == 1);
    assertThat(tally(4, n -> view.roundRobin())).containsOnlyKeys("c");
    assertThat(view.instances()).hasSize(3).contains(b.instance());

    view.markDown(a.instance(), Duration.ofMillis(50));
    await().until(() -> view.available().size() == 2);
    assertThatThrownBy(() -> a.update(instance("z"))).hasMessageContaining("is for api/a");
  }

  @EnsembleTest
  void theLastViewStaysThroughAnOutageMarkedStale(Ensemble ensemble) throws Exception {
    ServiceRegistry servers = registry(client(ensemble));
    ServiceRegistration a = servers.register(instance("a"));
    Link link = ensemble.newLink();
    ServiceView view = registry(client(ensemble, link)).resolve("api");

    link.refuse();
    await().until(view::isStale);
    ensemble.expireSession(link);
    a.close();
    servers.register(instance("b"));
    assertThat(view.roundRobin().orElseThrow().hostAndPort()).isEqualTo("a.example:80");

    link.heal();
    await().until(() -> !view.isStale());
    assertThat(view.instances()).extracting(ServiceInstance::id).containsExactly("b");
  }

  @EnsembleTest
  void aNodeThatIsNoInstanceIsReportedAndLeftOut(Ensemble ensemble) throws Exception {
    DocentClient client = client(ensemble);
    registry(client).register(instance("a"));
    client
        .nodes()
        .create("/services/api/junk", bytes("{\"name\":\"api\",\"id\":\"j\",\"port\":\"x\"}"));
    ServiceView view = registry(client).resolve("api");
    CompletableFuture<DocentException> reported = new CompletableFuture<>();
    view.subscribe(
        new WatchListener<>() {
          @Override
          public void onChange(MembershipChange<ServiceInstance> change) {}

          @Override
          public void onError(DocentException error) {
            reported.complete(error);
          }
        });

    assertThat(reported.get()).hasMessageContainingAll("/services/api/junk", "\"port\" must be");
    assertThat(view.instances()).extracting(ServiceInstance::id).containsExactly("a");
    assertThat(view.isStale()).isTrue();
    assertThat(view.problems()).containsExactly(reported.get());
  }

  @EnsembleTest
  void whatMayNotBeReadIsNotTakenForAbsent(Ensemble ensemble) throws Exception {
    ServiceRegistry plain = registry(client(ensemble));
    DocentClient secured =
        ensemble.closeAfter(builder(ensemble.connectString()).digest("worker", "secret").connect());
    plain.register(instance("a"));
    registry(secured).register(instance("b"));
    registry(secured).register(ServiceInstance.of("private", "192.0.2.1", 80));
    new ServiceRegistry(secured, "/theirs").register(instance("c"));

    ServiceView view = plain.resolve("api");

    assertThat(view.isStale()).isTrue();
    assertThat(view.problems()).singleElement().asString().contains("/services/api/b");
    assertThat(view.roundRobin().orElseThrow().id()).isEqualTo("a");
    assertThatThrownBy(() -> plain.resolve("private")).isInstanceOf(RefusedException.class);
    assertThatThrownBy(new ServiceRegistry(client(ensemble), "/theirs")::names)
        .isInstanceOf(RefusedException.class);
  }

  @Test
  void everyFieldSurvivesTheJson() {
    ServiceInstance full =
        ServiceInstance.builder("api")
            .address("::1")
            .sslPort(443)
            .metadata("zone", "\"é\"\n")
            .payloadJson("{ \"@class\": \"x.Y\", \"n\": 1 }")
            .uriSpec("{scheme}://{address}:{ssl-port}/v1")
            .enabled(false)
            .build();

    assertThat(InstanceJson.decode(InstanceJson.encode(full))).isEqualTo(full);
    assertThat(full.toBuilder().build()).isEqualTo(full);
    assertThat(full.hostAndPort()).isEqualTo("[::1]:443");
  }

  private static final AtomicBoolean TRIPPED = new AtomicBoolean();

  static final class Tripwire {
    static {
      TRIPPED.set(true);
    }

    private Tripwire() {}
  }

  @Test
  void aClassThatTheJsonNamesStaysText() {
    for (String type : List.of(Tripwire.class.getName(), "no.such.Type")) {
      String payload = "{\"@class\":\"" + type + "\"}";
      String json = "{\"name\":\"api\",\"id\":\"a\",\"later\":1,\"payload\":" + payload + "}";

      assertThat(InstanceJson.decode(bytes(json)).payloadJson()).hasValue(payload);
    }
    assertThat(TRIPPED).isFalse();
  }

  record Zone(String zone) {}

  record Open(@JsonTypeInfo(use = JsonTypeInfo.Id.CLASS) Object anything) {}

  @Test
  void aTypedPayloadIsReadOnlyAsTheClassThatItsReaderChose() {
    ServiceInstance.Builder builder = ServiceInstance.builder("api");
    ServiceInstance renamed = builder.payload(new Zone("a"), "x.Theirs").build();

    assertThat(renamed.payloadJson()).hasValue("{\"@class\":\"x.Theirs\",\"zone\":\"a\"}");
    assertThat(renamed.payload(Zone.class, "x.Theirs")).hasValue(new Zone("a"));
    assertThat(renamed.payload(Map.class)).hasValue(Map.of("zone", "a"));
    assertThat(renamed.payload(Zone.class)).isEmpty();
    assertThat(renamed.payload(List.class)).isEmpty();
    assertThatThrownBy(() -> renamed.payload(Runnable.class, "x.Theirs"))
        .hasMessageContaining("Jackson cannot make a java.lang.Runnable");

    String nested = "{\"@class\":\"x.Open\",\"anything\":{\"@class\":\"%s\"}}";
    builder.payloadJson(nested.formatted(Tripwire.class.getName()));
    assertThat(builder.build().payload(Open.class, "x.Open")).isEmpty();
    assertThat(TRIPPED).isFalse();
  }

  @EnsembleTest
  void aFilteredViewFollowsInstancesInAndOutWhateverTheOthersHold(Ensemble ensemble)
      throws Exception {
    DocentClient client = client(ensemble);
    ServiceRegistry registry = registry(client);
    ServiceRegistration a =
        registry.register(instance("a").toBuilder().payload(new Zone("east")).build());
    ServiceRegistration b =
        registry.register(instance("b").toBuilder().payload(new Zone("west")).build());
    String misshapen = "{\"@class\":\"%s\",\"zone\":[]}".formatted(Zone.class.getName());
    for (String foreign : List.of("{\"@class\":\"x.Y\",\"n\":1,\"n\":2}", "7", misshapen)) {
      String json = "{\"name\":\"api\",\"id\":\"c\",\"payload\":" + foreign + "}";
      client.nodes().create("/services/api/c", bytes(json), NodeOptions.ephemeral().sequential());
    }

    ServiceView east =
        registry.resolve("api", i -> i.payload(Zone.class).equals(Optional.of(new Zone("east"))));
    assertThat(east.instances()).containsExactly(a.instance());
    assertThat(east.problems()).isEmpty();
    BlockingQueue<MembershipChange<ServiceInstance>> heard = new LinkedBlockingQueue<>();
    east.subscribe(heard::add);
    ServiceInstance before = a.instance();
    assertThat(heard.take()).isEqualTo(new MembershipChange.Joined<>(before));

    a.update(before.toBuilder().payload(new Zone("west")).build());
    assertThat(heard.take()).isEqualTo(new MembershipChange.Left<>(before));
    b.update(b.instance().toBuilder().payload(new Zone("east")).build());
    assertThat(heard.take()).isEqualTo(new MembershipChange.Joined<>(b.instance()));
    assertThat(east.roundRobin()).hasValue(b.instance());
  }

  @Test
  void anInstanceIsOnThisHostUnlessItSaysOtherwise() throws Exception {
    InetAddress linkLocal = InetAddresses.forString("fe80::1");
    InetAddress loopback = InetAddresses.forString("127.0.0.1");
    InetAddress six =
        Inet6Address.getByAddress(null, InetAddresses.forString("2001:db8::1").getAddress(), 2);
    InetAddress four = InetAddresses.forString("192.0.2.1");

    assertThat(LocalAddress.bestOf(List.of(loopback, linkLocal, six, four))).isEqualTo("192.0.2.1");
    assertThat(LocalAddress.bestOf(List.of(linkLocal, six))).isEqualTo("2001:db8:0:0:0:0:0:1");
    assertThat(LocalAddress.bestOf(List.of(linkLocal))).isEqualTo("127.0.0.1");
    String found = ServiceInstance.of("api", 80).address().orElseThrow();
    assertThat(NetworkInterface.getByInetAddress(InetAddresses.forString(found))).isNotNull();
    ServiceInstance elsewhere = InstanceJson.decode(bytes("{\"name\":\"api\",\"id\":\"a\"}"));
    assertThat(elsewhere.toBuilder().build().address()).isEmpty();
  }

  private static String springPayload(String metadata) {
    return "{\"@class\":\"org.springframework.cloud.zookeeper.discovery.ZookeeperInstance\"%s}"
        .formatted(metadata);
  }

  private static String withStatus(String status) {
    return springPayload(",\"metadata\":{\"instance_status\":\"" + status + "\"}");
  }

  @EnsembleTest
  void choosersPassOverWhatSpringCloudHasDrained(Ensemble ensemble) throws Exception {
    DocentClient client = client(ensemble);
    Map<String, String> payloads =
        Map.of(
            "up", withStatus("up"),
            "blank", withStatus(""),
            "silent", springPayload(""),
            "drained", withStatus("OUT_OF_SERVICE"),
            "down", withStatus("DOWN"));
    for (var entry : payloads.entrySet()) {
      String json =
          "{\"name\":\"api\",\"id\":\"%s\",\"payload\":%s}"
              .formatted(entry.getKey(), entry.getValue());
      client
          .nodes()
          .create(
              "/services/api/" + entry.getKey(),
              bytes(json),
              NodeOptions.ephemeral().withParents());
    }

    ServiceView view = registry(client).resolve("api");

    assertThat(view.instances()).hasSize(5);
    assertThat(tally(6, n -> view.roundRobin())).containsOnlyKeys("up", "blank", "silent");
  }

  @Test
  void disablingAnInstanceWithSpringsPayloadDrainsItForSpringToo() {
    ServiceInstance serving = ServiceInstance.builder("api").payloadJson(springPayload("")).build();

    ServiceInstance drained = serving.toBuilder().enabled(false).build();
    ServiceInstance back = drained.toBuilder().enabled(true).build();

    assertThat(drained.payloadJson()).hasValue(withStatus("OUT_OF_SERVICE"));
    assertThat(back.payloadJson()).hasValue(withStatus("UP"));
    assertThat(back.isEnabled()).isTrue();
    assertThat(back.toBuilder().payloadJson(withStatus("DOWN")).build().isEnabled()).isFalse();
  }

  @Test
  void aPayloadMustNameItsClassUnlessItIsUnchecked() {
    for (String json :
        List.of("{\"zone\":\"b\"}", "{\"@class\":1}", "\"text\"", "7", "[1,2]", "[\"a\",\"b\"]")) {
      ServiceInstance.Builder builder = ServiceInstance.builder("api");

      assertThatThrownBy(() -> builder.payloadJson(json)).hasMessageContaining("names no class");
      assertThat(builder.uncheckedPayloadJson(json).build().payloadJson()).hasValue(json);
    }
    String list = "[\"java.util.ArrayList\",[1]]";
    assertThat(ServiceInstance.builder("api").payloadJson(list).build().payloadJson())
        .hasValue(list);
  }

  @EnsembleTest
  void aPayloadOfAnotherClassThanTheOtherInstancesIsRefused(Ensemble ensemble) throws Exception {
    DocentClient client = client(ensemble);
    ServiceRegistry registry = registry(client);
    String usual = "{\"@class\":\"x.Details\"}";
    String stray = "{\"@class\":\"x.Detials\"}";
    registry.register(instance("a").toBuilder().payloadJson(usual).build());
    client.nodes().create("/services/api/junk", bytes("junk"));
    ServiceInstance.Builder b = instance("b").toBuilder();

    assertThatThrownBy(() -> registry.register(b.payloadJson(stray).build()))
        .isInstanceOf(RefusedException.class)
        .hasMessageContainingAll("x.Detials", "x.Details");
    ServiceRegistration registration = registry.register(b.payloadJson(usual).build());
    assertThatThrownBy(() -> registration.update(b.payloadJson(stray).build()))
        .isInstanceOf(RefusedException.class);
    assertThat(registration.instance().payloadJson()).hasValue(usual);

    registration.update(b.uncheckedPayloadJson(stray).build());
    registry.register(instance("c").toBuilder().payloadJson(stray).build());
    assertThat(client.nodes().children("/services/api")).contains("a", "b", "c");
  }
}
