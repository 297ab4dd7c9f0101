package dev.docent.spring;

import dev.docent.core.DocentClient;
import java.util.ArrayList;
import java.util.List;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.discovery.DiscoveryClient;

/** Answers from local views. It lists only the instances whose status is absent or up. */
record DocentDiscoveryClient(DocentClient client, ServiceDirectory directory, int order)
    implements DiscoveryClient {
  @Override
  public String description() {
    return "Docent discovery client for ZooKeeper";
  }

  /** The list is the caller's own, as Spring Cloud ZooKeeper's is. */
  @Override
  public List<ServiceInstance> getInstances(String serviceId) {
    return new ArrayList<>(
        Waits.forResult(client, directory.instances(serviceId), "look a service up"));
  }

  @Override
  public List<String> getServices() {
    return new ArrayList<>(Waits.forResult(client, directory.names(), "list the services"));
  }

  @Override
  public int getOrder() {
    return order;
  }
}
