package dev.docent.spring;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/** Where services are found, and how this instance appears among them. */
record DiscoveryProperties(
    String root,
    int order,
    String serviceName,
    Optional<String> instanceId,
    Optional<String> host,
    boolean preferIpAddress,
    Optional<Integer> port,
    Optional<Integer> sslPort,
    String uriSpec,
    String initialStatus,
    Map<String, String> metadata,
    Duration shutdownDelay) {

  static DiscoveryProperties read(PropertyReader read) {
    // Only for its checks, so that a wrong value is reported under its property's name.
    var checks = dev.docent.membership.ServiceInstance.builder("checks");
    return new DiscoveryProperties(
        read.path("discovery.root", "/services"),
        read.find("discovery.order", Integer.class, order -> {}).orElse(0),
        read.applicationName(),
        read.text("discovery.instance-id", checks::id),
        read.text("discovery.instance-host", checks::address),
        read.flag("discovery.prefer-ip-address", false),
        read.find("discovery.instance-port", Integer.class, checks::port),
        read.find("discovery.instance-ssl-port", Integer.class, checks::sslPort),
        read.text("discovery.uri-spec").orElse("{scheme}://{address}:{port}"),
        read.text("discovery.initial-status").orElse("UP"),
        read.map("discovery.metadata"),
        read.duration("discovery.shutdown-delay").orElse(Duration.ofSeconds(1)));
  }

  /** A name with slashes is a service further down the tree. */
  String pathOf(String service) {
    return PropertyReader.pathOf(root + PropertyReader.pathOf(service));
  }
}
