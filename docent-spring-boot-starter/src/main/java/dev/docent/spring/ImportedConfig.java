package dev.docent.spring;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The config contexts that an application has imported, and the client that follows them. */
final class ImportedConfig implements AutoCloseable {
  private final ClientProperties clientProperties;
  private final String serversInLocation;
  private final ConfigProperties properties;
  private final boolean mayStartOffline;
  private final ManagedClient managed;
  private final Map<String, ConfigContext> contexts = new ConcurrentHashMap<>();
  private volatile Runnable onChange = () -> {};

  ImportedConfig(
      ClientProperties client,
      DocentConnectionDetails details,
      Bootstrap bootstrap,
      String serversInLocation,
      ConfigProperties properties,
      boolean mayBeLate) {
    this.clientProperties = client;
    this.serversInLocation = serversInLocation;
    this.properties = properties;
    mayStartOffline = client.startOffline() || mayBeLate || properties.localCopy().isPresent();
    managed = new ManagedClient(client, details, bootstrap.customizers(), mayStartOffline);
  }

  ManagedClient managedClient() {
    return managed;
  }

  ClientProperties clientProperties() {
    return clientProperties;
  }

  /** Empty if the import names none. */
  String serversInLocation() {
    return serversInLocation;
  }

  boolean mayStartOffline() {
    return mayStartOffline;
  }

  /**
   * An import is read before the files of profiles, which could otherwise be ignored in silence.
   */
  void checkCameFrom(String connectString) {
    if (!connectString.equals(clientProperties.connectString())) {
      throw new SetupException(
          "docent.connect-string is %s, but was still %s when the config was imported."
              .formatted(connectString, clientProperties.connectString()),
          "Set it in the file that has spring.config.import, or in the environment.");
    }
  }

  void follow(String servers, List<ZooKeeperResource> resources) {
    if (!servers.equals(serversInLocation)) {
      throw new SetupException(
          "spring.config.import has zookeeper: locations that name different servers.",
          "Name the servers once, in docent.connect-string.");
    }
    for (ZooKeeperResource resource : resources) {
      contexts.computeIfAbsent(
          resource.path(),
          path ->
              new ConfigContext(
                  managed.client(), path, properties.localCopy(), () -> onChange.run()));
    }
  }

  Map<String, Object> load(ZooKeeperResource resource) {
    return Collections.unmodifiableMap(
        requireNonNull(contexts.get(resource.path())).load(resource.mayBeLate()));
  }

  /** Whether any context's values are no longer those that were last loaded. */
  boolean hasChanged() {
    return contexts.values().stream().anyMatch(ConfigContext::hasChanged);
  }

  /** Replaces what runs when a node changes. */
  void onChange(Runnable action) {
    onChange = action;
  }

  @Override
  public void close() {
    managed.close();
  }
}
