package com.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.cluster.Link;
import dev.docent.core.DocentClient;
import dev.docent.spring.test.WithEnsemble;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.util.ClassUtils;

@SpringBootTest(args = "--spring.config.import=zookeeper:")
@WithEnsemble
class AloneTest {
  @SpringBootConfiguration
  @EnableAutoConfiguration
  static class Application {}

  @Autowired DocentClient client;
  @Autowired Link link;

  @Test
  void theStarterBringsAndNeedsNoOtherSpringLibrary() {
    assertThat(client.sessionId()).isEqualTo(link.sessionId());
    assertThat(
            List.of(
                "org.springframework.cloud.client.ServiceInstance",
                "org.springframework.integration.leader.Candidate",
                "org.springframework.boot.health.contributor.Health",
                "io.micrometer.core.instrument.MeterRegistry"))
        .noneMatch(name -> ClassUtils.isPresent(name, null));
  }

  @Test
  void discoveryPropertiesWithoutSpringCloudStopTheStart() {
    assertThatThrownBy(
            () ->
                SpringApplication.run(
                    Application.class,
                    "--docent.connect-string=" + link.connectString(),
                    "--logging.level.root=off",
                    "--spring.cloud.zookeeper.discovery.root=/apps"))
        .rootCause()
        .hasMessageContaining("Add spring-cloud-starter-loadbalancer");
  }
}
