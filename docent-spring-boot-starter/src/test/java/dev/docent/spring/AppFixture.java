package dev.docent.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Throwables;
import dev.docent.cluster.Link;
import dev.docent.core.DocentClient;
import dev.docent.core.NodeOptions;
import dev.docent.harness.Ensemble;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.BeforeEach;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.cloud.autoconfigure.RefreshAutoConfiguration;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.support.GenericApplicationContext;

/** Starts applications, with the starter and no more of Spring than it works with. */
abstract class AppFixture {
  static final Duration LONG = Duration.ofSeconds(60);

  @Configuration(proxyBeanMethods = false)
  @ImportAutoConfiguration({
    DocentAutoConfiguration.class,
    DocentConfigAutoConfiguration.class,
    DocentDiscoveryAutoConfiguration.class,
    DocentIntegrationAutoConfiguration.class,
    DocentSchedulingAutoConfiguration.class,
    RefreshAutoConfiguration.class,
    SslAutoConfiguration.class,
    TaskSchedulingAutoConfiguration.class
  })
  static class Base {}

  /** An application that has yet to start. Of two equal keys, the later counts. */
  final class App {
    final Queue<Object> events = new ConcurrentLinkedQueue<>();
    final SpringApplication application = new SpringApplication(Base.class);
    private final Map<String, String> arguments = new HashMap<>();

    private App() {
      application.setRegisterShutdownHook(false);
      application.addListeners(events::add);
    }

    App with(String... properties) {
      Stream.of(properties).forEach(line -> arguments.put(line.split("=", 2)[0], "--" + line));
      return this;
    }

    App with(Class<?> configuration) {
      application.addPrimarySources(List.of(configuration));
      return this;
    }

    <T> App with(Class<T> type, Supplier<T> bean) {
      ApplicationContextInitializer<GenericApplicationContext> adding =
          context -> context.registerBean(type, bean);
      application.addInitializers(adding);
      return this;
    }

    <E> List<E> events(Class<E> type) {
      return events.stream().filter(type::isInstance).map(type::cast).toList();
    }

    ConfigurableApplicationContext start() {
      return ensemble.closeAfter(application.run(arguments.values().toArray(String[]::new)));
    }

    void isRefused(String... words) {
      assertThatThrownBy(this::start)
          .satisfies(
              error ->
                  assertThat(Throwables.getCausalChain(error))
                      .filteredOn(SetupException.class::isInstance)
                      .singleElement()
                      .satisfies(cause -> assertThat(cause).hasMessageContainingAll(words)));
    }
  }

  Ensemble ensemble;
  private DocentClient operator;

  @BeforeEach
  void use(Ensemble started) {
    ensemble = started;
  }

  static ConditionFactory eventually() {
    return Awaitility.await().pollInterval(Duration.ofMillis(10)).atMost(LONG);
  }

  App app() {
    return app(ensemble.newLink());
  }

  /** It has Spring Cloud ZooKeeper's name for the servers, so that a test can override that. */
  App app(Link link) {
    return new App()
        .with(
            "spring.cloud.zookeeper.connect-string=" + link.connectString(),
            "spring.application.name=shop",
            "spring.main.banner-mode=off",
            "spring.cloud.inetutils.ignored-interfaces=.*",
            "docent.discovery.instance-host=127.0.0.1",
            "docent.discovery.shutdown-delay=0");
  }

  /** A link on which nobody answers until it is healed. */
  Link deadLink() {
    Link link = ensemble.newLink();
    link.refuse();
    return link;
  }

  DocentClient operator() {
    if (operator == null) {
      operator = ensemble.closeAfter(DocentClient.connect(ensemble.connectString()));
    }
    return operator;
  }

  void put(String path, String value) throws InterruptedException {
    if (operator().nodes().stat(path).isPresent()) {
      operator().nodes().set(path, value.getBytes(UTF_8));
    } else {
      operator()
          .nodes()
          .create(path, value.getBytes(UTF_8), NodeOptions.persistent().withParents());
    }
  }
}
