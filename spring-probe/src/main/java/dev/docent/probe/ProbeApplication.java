package dev.docent.probe;

import java.util.Map;
import org.apache.catalina.webresources.TomcatURLStreamHandlerFactory;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cloud.client.loadbalancer.LoadBalanced;
import org.springframework.context.annotation.Bean;
import org.springframework.web.client.RestClient;

/** Registers itself, and looks up or calls other services when asked. */
@SpringBootApplication
public class ProbeApplication {
  /** Returns only the JDK's types, which a caller from another class loader shares. */
  public static Map.Entry<Integer, AutoCloseable> start(String... arguments) {
    // A JVM takes one such factory, and each side has its own Tomcat.
    TomcatURLStreamHandlerFactory.disable();
    var context = SpringApplication.run(ProbeApplication.class, arguments);
    return Map.entry(
        context.getEnvironment().getRequiredProperty("local.server.port", Integer.class), context);
  }

  @Bean
  @LoadBalanced
  RestClient.Builder balanced() {
    return RestClient.builder();
  }
}
