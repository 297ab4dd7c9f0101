package dev.docent.probe;

import java.time.Duration;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.discovery.DiscoveryClient;
import org.springframework.cloud.client.serviceregistry.Registration;
import org.springframework.cloud.client.serviceregistry.ServiceRegistry;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

/** Answers in plain text. */
@RestController
class ProbeController {
  private final DiscoveryClient discovery;
  private final Registration self;
  private final ServiceRegistry<Registration> registry;
  private final RestClient balanced;

  @SuppressWarnings("unchecked") // Each side's registry takes that side's registration.
  ProbeController(
      DiscoveryClient discovery,
      Registration self,
      ServiceRegistry<?> registry,
      RestClient.Builder balanced) {
    this.discovery = discovery;
    this.self = self;
    this.registry = (ServiceRegistry<Registration>) registry;
    this.balanced = balanced.build();
  }

  @GetMapping("/who")
  String who() {
    return self.getServiceId() + " on " + registry.getClass().getSimpleName();
  }

  @GetMapping("/call/{service}")
  @Nullable String call(@PathVariable("service") String service) {
    return balanced.get().uri("http://" + service + "/who").retrieve().body(String.class);
  }

  @GetMapping("/instances/{service}")
  String instances(@PathVariable("service") String service) {
    return discovery.getInstances(service).stream()
        .map(instance -> instance.getUri() + " " + new TreeMap<>(instance.getMetadata()))
        .toList()
        .toString();
  }

  @PostMapping("/status/{status}")
  void setStatus(@PathVariable("status") String status) {
    registry.setStatus(self, status);
  }

  /** Looks the service up for that long, and returns how many instances it was given in all. */
  @GetMapping("/look-ups/{service}/{millis}")
  String lookUps(@PathVariable("service") String service, @PathVariable("millis") long millis) {
    long end = System.nanoTime() + Duration.ofMillis(millis).toNanos();
    long found = 0;
    do {
      found += discovery.getInstances(service).size();
    } while (System.nanoTime() - end < 0);
    return Long.toString(found);
  }
}
