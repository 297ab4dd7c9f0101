package dev.docent.examples;

import dev.docent.core.DocentClient;
import dev.docent.membership.ServiceInstance;
import dev.docent.membership.ServiceRegistration;
import dev.docent.membership.ServiceRegistry;
import dev.docent.membership.ServiceView;
import java.io.PrintStream;
import java.time.Duration;
import java.util.function.Predicate;

/** Registers two instances of a service, resolves its name, and routes around a failure. */
final class ServicesExample implements Example {
  record Details(String zone) {}

  @Override
  public void run(String connectString, PrintStream out) throws InterruptedException {
    try (DocentClient client = DocentClient.connect(connectString)) {
      ServiceRegistry registry = new ServiceRegistry(client, "/services");
      ServiceInstance here =
          ServiceInstance.builder("orders").port(8080).payload(new Details("a")).build();
      try (ServiceRegistration registration = registry.register(here)) {
        try (var other = registry.register(ServiceInstance.of("orders", "192.0.2.2", 8080))) {
          call(registry, out);
        }
        // Callers stop choosing this instance, while it finishes the requests that it has.
        registration.update(here.toBuilder().enabled(false).build());
      }
    }
  }

  private static void call(ServiceRegistry registry, PrintStream out) throws InterruptedException {
    try (ServiceView orders = registry.resolve("orders")) {
      ServiceInstance chosen = orders.byKey("customer-42").orElseThrow();
      out.println("Calling " + chosen.hostAndPort());
      orders.markDown(chosen, Duration.ofSeconds(30)); // as if the call had failed
      out.println("Calling " + orders.byKey("customer-42").orElseThrow().hostAndPort());
    }
    Predicate<ServiceInstance> inZoneA =
        instance -> instance.payload(Details.class).filter(d -> d.zone().equals("a")).isPresent();
    try (ServiceView near = registry.resolve("orders", inZoneA)) {
      out.println(near.instances().size() + " in zone a");
    }
  }
}
