package dev.docent.benchmarks;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.google.common.io.Resources;
import dev.docent.membership.ServiceInstance;
import dev.docent.membership.ServiceRegistry;
import java.io.BufferedReader;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The starter beside Spring Cloud ZooKeeper, under one web application. It runs in JVMs of its own,
 * on the class path that {@code ./docent bench} provides, so Spring is on no other row's.
 */
final class SpringRows {
  private static final @Nullable String CLASS_PATH = System.getenv("DOCENT_SPRING_PROBE");
  private static final String ROOT = "/spring-services";
  private static final String PAYLOAD =
      "{\"@class\":\"org.springframework.cloud.zookeeper.discovery.ZookeeperInstance\",\"metadata\":{\"instance_status\":\"UP\"}}";
  private static final int INSTANCES = 3;

  /** A running application of the {@code spring-probe} module. */
  private record Probe(Process process, int port) implements AutoCloseable {
    long found(String service, Duration time) throws IOException {
      String url = "http://127.0.0.1:%d/look-ups/%s/%d".formatted(port, service, time.toMillis());
      return Long.parseLong(Resources.toString(URI.create(url).toURL(), UTF_8));
    }

    @Override
    public void close() throws IOException {
      process.getOutputStream().close();
      process.onExit().join();
    }
  }

  private SpringRows() {}

  static List<Row> all() {
    if (CLASS_PATH == null) {
      return List.of();
    }
    return Stream.of(
            Row.besideCurator(
                    "spring look-up of a service with 3 instances",
                    stage -> lookUps(stage, "DOCENT"),
                    stage -> lookUps(stage, "SPRING_CLOUD"))
                .aimingFor(100),
            Row.besideCurator(
                    "spring start of a web application, until registered",
                    stage -> start(stage, "DOCENT"),
                    stage -> start(stage, "SPRING_CLOUD"))
                .in(Row.Unit.MILLISECONDS))
        .map(row -> row.withPeerNamed("Spring Cloud"))
        .toList();
  }

  private static Sample lookUps(Stage stage, String side) throws Exception {
    Probe probe = stage.forAllTurns(Probe.class, () -> launch(stage, side, ROOT));
    String service = stage.path().substring(1);
    ServiceRegistry registry = new ServiceRegistry(stage.docent(0), ROOT);
    for (int port = 1; port <= INSTANCES; port++) {
      ServiceInstance.Builder instance =
          ServiceInstance.builder(service).address("192.0.2.1").port(port).payloadJson(PAYLOAD);
      stage.closeAfter(registry.register(instance.uriSpec("{scheme}://{address}:{port}").build()));
    }
    await().until(() -> probe.found(service, Duration.ZERO) == INSTANCES);
    return stage.count(() -> probe.found(service, stage.turn()) / INSTANCES);
  }

  private static Sample start(Stage stage, String side) throws Exception {
    long began = System.nanoTime();
    try (Probe probe =
        launch(stage, side, stage.path(), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")) {
      Sample sample = Sample.of((System.nanoTime() - began) / 1e6);
      stage.docent(0).nodes().sync();
      List<String> registered = stage.docent(0).nodes().children(stage.path() + "/application");
      checkState(registered.size() == 1, "it registered %s", registered);
      return sample;
    }
  }

  private static Probe launch(Stage stage, String side, String root, String... flags)
      throws IOException {
    ProcessBuilder command = Fleet.java(flags);
    command
        .command()
        .addAll(
            List.of(
                "-cp",
                CLASS_PATH,
                "dev.docent.probe.Side",
                side,
                "--spring.cloud.zookeeper.connect-string=" + stage.fleet().connectString(),
                "--spring.cloud.zookeeper.discovery.root=" + root,
                "--docent.discovery.shutdown-delay=0"));
    Process process = command.redirectErrorStream(false).redirectError(Redirect.DISCARD).start();
    BufferedReader output = process.inputReader(UTF_8);
    List<String> lines = new ArrayList<>();
    for (String line = output.readLine(); line != null; line = output.readLine()) {
      if (line.startsWith("port ")) {
        return new Probe(process, Integer.parseInt(line.substring(5)));
      }
      lines.add(line);
    }
    throw new IllegalStateException("The probe ended with " + String.join("\n", lines));
  }
}
