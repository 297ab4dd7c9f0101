package dev.docent.shop;

import java.util.stream.Stream;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.cloud.client.loadbalancer.LoadBalanced;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.web.client.RestClient;

/** Start several, each with {@code --docent.connect-string} and the same servers. */
@SpringBootApplication
@EnableScheduling
@EnableConfigurationProperties(Prices.class)
public class ShopApplication {
  public static void main(String[] args) {
    if (Stream.of(args).noneMatch(arg -> arg.startsWith("--docent.connect-string="))) {
      System.err.println("Name the servers with --docent.connect-string=HOST:PORT.");
      System.exit(2);
    }
    SpringApplication.run(ShopApplication.class, args);
  }

  @Bean
  @LoadBalanced
  RestClient.Builder balanced() {
    return RestClient.builder();
  }
}
