package dev.docent.spring;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.docent.core.recipe.ZPaths;
import dev.docent.membership.ServiceInstance;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.DefaultServiceInstance;
import org.springframework.cloud.client.serviceregistry.Registration;

/** Between Spring Cloud's instances and the registry's, in Spring Cloud ZooKeeper's format. */
final class SpringInstances {
  static final String STATUS = "instance_status";

  private static final String PAYLOAD_CLASS =
      "org.springframework.cloud.zookeeper.discovery.ZookeeperInstance";

  /** An instance whose URI follows its template. */
  private static final class Found extends DefaultServiceInstance {
    private final @Nullable URI uri;

    Found(String service, ServiceInstance stored, String host, int port) {
      super(stored.id(), service, host, port, stored.sslPort().isPresent(), metadataOf(stored));
      uri = stored.uri().flatMap(SpringInstances::parsed).orElse(null);
    }

    @Override
    public URI getUri() {
      return uri != null ? uri : super.getUri();
    }
  }

  private SpringInstances() {}

  /** Empty for an instance that cannot be called, for want of an address or a port. */
  static Optional<org.springframework.cloud.client.ServiceInstance> toSpring(
      String service, ServiceInstance stored) {
    OptionalInt port = stored.sslPort().isPresent() ? stored.sslPort() : stored.port();
    return stored
        .address()
        .filter(host -> port.isPresent())
        .map(host -> new Found(service, stored, host, port.getAsInt()));
  }

  static ServiceInstance toStored(
      Registration registration, String id, @Nullable String status, DiscoveryProperties settings) {
    ObjectNode payload = JsonNodeFactory.instance.objectNode();
    payload.put("@class", PAYLOAD_CLASS).put("id", id).put("name", registration.getServiceId());
    ObjectNode metadata = payload.putObject("metadata");
    Optional.ofNullable(registration.getMetadata()).ifPresent(all -> all.forEach(metadata::put));
    if (status != null) {
      metadata.put(STATUS, status);
    }
    ServiceInstance.Builder stored =
        ServiceInstance.builder(ZPaths.name(settings.pathOf(registration.getServiceId())))
            .id(id)
            .address(registration.getHost())
            .port(
                registration instanceof OwnRegistration own
                    ? own.plainPort()
                    : registration.getPort())
            .uriSpec(settings.uriSpec())
            .uncheckedPayloadJson(payload.toString());
    return (registration.isSecure() ? stored.sslPort(registration.getPort()) : stored).build();
  }

  /** Docent's own metadata, and the payload's if it has any, whatever its class. */
  private static Map<String, String> metadataOf(ServiceInstance stored) {
    Map<String, String> metadata = new HashMap<>(stored.metadata());
    Map<?, ?> payload = stored.payload(Map.class).orElse(Map.of());
    if (payload.get("metadata") instanceof Map<?, ?> entries) {
      entries.forEach(
          (key, value) -> {
            if (value != null) {
              metadata.put(key.toString(), value.toString());
            }
          });
    }
    return metadata;
  }

  private static Optional<URI> parsed(String uri) {
    try {
      return Optional.of(URI.create(uri));
    } catch (IllegalArgumentException foreign) {
      return Optional.empty();
    }
  }
}
