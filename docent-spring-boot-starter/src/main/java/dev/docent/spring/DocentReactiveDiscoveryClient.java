package dev.docent.spring;

import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.discovery.ReactiveDiscoveryClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The reactive twin of {@link DocentDiscoveryClient}. It never blocks a thread. */
record DocentReactiveDiscoveryClient(ServiceDirectory directory, int order)
    implements ReactiveDiscoveryClient {
  @Override
  public String description() {
    return "Docent reactive discovery client for ZooKeeper";
  }

  @Override
  public Flux<ServiceInstance> getInstances(String serviceId) {
    return Mono.fromFuture(() -> directory.instances(serviceId)).flatMapIterable(all -> all);
  }

  @Override
  public Flux<String> getServices() {
    return Mono.fromFuture(directory::names).flatMapIterable(all -> all);
  }

  @Override
  public int getOrder() {
    return order;
  }
}
