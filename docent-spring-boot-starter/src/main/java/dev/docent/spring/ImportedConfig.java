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

  void checkCameFrom(String connectString) {
    checkSame("connect-string", clientProperties.connectString(), connectString);
  }

  void checkCameBy(ConfigProperties later) {
    checkSame("config.root", properties.root(), later.root());
    checkSame("config.default-context", properties.defaultContext(), later.defaultContext());
    checkSame("config.profile-separator", properties.profileSeparator(), later.profileSeparator());
    later.givenName().ifPresent(name -> checkSame("config.name", properties.name(), name));
    Object copy = properties.localCopy().isPresent() ? properties.localCopy().get() : "unset";
    later.localCopy().ifPresent(directory -> checkSame("config.local-copy", copy, directory));
  }

  /**
   * An import is read before the files of profiles, which could otherwise be ignored in silence.
   */
  private static void checkSame(String property, Object atImport, Object now) {
    if (!atImport.equals(now)) {
      throw new SetupException(
          "docent.%s is %s, but was still %s when the config was imported."
              .formatted(property, now, atImport),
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
