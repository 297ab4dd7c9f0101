package dev.docent.spring;

import java.net.URI;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.serviceregistry.Registration;
import org.springframework.core.env.Environment;

/** This application as an instance. Its metadata may be changed until it is registered. */
final class OwnRegistration implements Registration {
  private final DiscoveryProperties settings;
  private final Environment environment;
  private final String id;
  private final String host;
  private final Map<String, String> metadata;

  OwnRegistration(DiscoveryProperties settings, Environment environment, String host) {
    this.settings = settings;
    this.environment = environment;
    this.id = settings.instanceId().orElseGet(() -> UUID.randomUUID().toString());
    this.host = host;
    metadata = new ConcurrentHashMap<>(settings.metadata());
    metadata.put(SpringInstances.STATUS, settings.initialStatus());
  }

  /** 0 until the web server has started, unless a port is set. */
  int plainPort() {
    return settings
        .port()
        .or(() -> Optional.ofNullable(environment.getProperty("local.server.port", Integer.class)))
        .or(settings::sslPort)
        .orElse(0);
  }

  @Override
  public String getInstanceId() {
    return id;
  }

  @Override
  public String getServiceId() {
    return settings.serviceName();
  }

  @Override
  public String getHost() {
    return host;
  }

  @Override
  public int getPort() {
    return settings.sslPort().orElseGet(this::plainPort);
  }

  @Override
  public boolean isSecure() {
    return settings.sslPort().isPresent();
  }

  @Override
  public URI getUri() {
    return ServiceInstance.createUri(this);
  }

  @Override
  public Map<String, String> getMetadata() {
    return metadata;
  }
}
