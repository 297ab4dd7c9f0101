package com.example;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.docent.core.DocentClient;
import dev.docent.core.Lease;
import dev.docent.core.NodeOptions;
import dev.docent.spring.DocentLeaderInitiator;
import dev.docent.spring.OncePerFleet;
import dev.docent.spring.test.WithEnsemble;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.cloud.client.loadbalancer.LoadBalanced;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.integration.support.locks.LockRegistry;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.web.client.RestClient;

@SpringBootTest(
    webEnvironment = WebEnvironment.RANDOM_PORT,
    properties = {
      "spring.config.import=zookeeper:",
      "spring.application.name=outside",
      "server.address=127.0.0.1",
      "spring.cloud.zookeeper.discovery.instance-host=127.0.0.1",
      "docent.discovery.shutdown-delay=0",
      "docent.integration.leader-roles=chief",
      "management.endpoint.health.show-components=always"
    })
@WithEnsemble
class EveryPartTest {
  @SpringBootConfiguration
  @EnableAutoConfiguration
  @EnableScheduling
  static class Application {
    static final AtomicLong jobsToken = new AtomicLong();

    @Bean
    @LoadBalanced
    RestClient.Builder balanced() {
      return RestClient.builder();
    }

    @Scheduled(cron = "* * * * * *")
    @OncePerFleet("tick")
    void tick(Lease lease) {
      jobsToken.set(lease.token());
    }
  }

  @Autowired DocentClient client;
  @Autowired Environment environment;
  @Autowired RestClient.Builder balanced;
  @Autowired LockRegistry<?> locks;
  @Autowired DocentLeaderInitiator chief;
  @Autowired MeterRegistry meters;

  @Test
  void everyPartWorks() throws Exception {
    NodeOptions options = NodeOptions.persistent().withParents();
    client.nodes().create("/config/outside/colour", "red".getBytes(UTF_8), options);

    assertThat(
            balanced
                .build()
                .get()
                .uri("http://outside/actuator/health")
                .retrieve()
                .body(String.class))
        .contains("\"zookeeper\":{\"status\":\"UP\"}");
    assertThat(
            locks.executeLocked(
                "key", () -> client.nodes().children("/SpringIntegration-LockRegistry/key")))
        .isNotEmpty();
    await().until(() -> "red".equals(environment.getProperty("colour")));
    await().until(chief.getContext()::isLeader);
    await().until(() -> Application.jobsToken.get() > 0);
    await().until(() -> meters.get("docent.client.connected").gauge().value() == 1);
  }
}
