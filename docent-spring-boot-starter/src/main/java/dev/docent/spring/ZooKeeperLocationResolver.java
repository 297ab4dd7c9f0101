package dev.docent.spring;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.ssl.PropertiesSslBundle;
import org.springframework.boot.autoconfigure.ssl.SslProperties;
import org.springframework.boot.context.config.ConfigDataLocation;
import org.springframework.boot.context.config.ConfigDataLocationResolver;
import org.springframework.boot.context.config.ConfigDataLocationResolverContext;
import org.springframework.boot.context.config.Profiles;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.ssl.NoSuchSslBundleException;
import org.springframework.boot.ssl.SslBundle;

/**
 * Turns {@code zookeeper:[host:port][/context;/context]} into contexts, and starts to load them.
 */
final class ZooKeeperLocationResolver implements ConfigDataLocationResolver<ZooKeeperResource> {
  private static final String PREFIX = "zookeeper:";

  @Override
  public boolean isResolvable(
      ConfigDataLocationResolverContext context, ConfigDataLocation location) {
    return location.hasPrefix(PREFIX);
  }

  /** Nothing until the profiles are known. */
  @Override
  public List<ZooKeeperResource> resolve(
      ConfigDataLocationResolverContext context, ConfigDataLocation location) {
    return List.of();
  }

  @Override
  public List<ZooKeeperResource> resolveProfileSpecific(
      ConfigDataLocationResolverContext context, ConfigDataLocation location, Profiles profiles) {
    Bootstrap bootstrap = new Bootstrap(context.getBootstrapContext());
    PropertyReader read = new PropertyReader(context.getBinder(), bootstrap.bindHandler());
    ConfigProperties properties = ConfigProperties.read(read);
    if (!properties.enabled() && bootstrap.importedConfig().isEmpty()) {
      // Spring Boot insists that a mandatory location yields something. This one loads as empty.
      return List.of(new ZooKeeperResource(properties.root(), false, true));
    }
    String address = location.getNonPrefixedValue(PREFIX).strip().replaceFirst("^//", "");
    String servers = address.replaceFirst("/.*", "");
    String paths = address.substring(servers.length());
    boolean mayBeLate = location.isOptional() || !properties.failFast();
    List<ZooKeeperResource> contexts =
        paths.length() > 1
            ? Stream.of(paths.split(";", 0))
                .map(path -> new ZooKeeperResource(PropertyReader.pathOf(path), false, mayBeLate))
                .toList()
            : usualContexts(properties, profiles, mayBeLate);

    // A refresh comes here again, and finds the config that it has been following.
    if (bootstrap.importedConfig().isEmpty()) {
      ClientProperties client = ClientProperties.read(read);
      DocentConnectionDetails details =
          bootstrap
              .details()
              .orElseGet(() -> client.details(servers, name -> bundle(context, bootstrap, name)));
      ImportedConfig config =
          new ImportedConfig(client, details, bootstrap, servers, properties, mayBeLate);
      context.getBootstrapContext().register(ImportedConfig.class, bootstrapContext -> config);
    }
    bootstrap.importedConfig().orElseThrow().follow(servers, contexts);
    return contexts;
  }

  /** Each overrides those before it. */
  private static List<ZooKeeperResource> usualContexts(
      ConfigProperties properties, Profiles profiles, boolean mayBeLate) {
    List<ZooKeeperResource> contexts = new ArrayList<>();
    for (String name : List.of(properties.defaultContext(), properties.name())) {
      contexts.add(new ZooKeeperResource(properties.pathOf(name), false, mayBeLate));
      for (String profile : profiles.getAccepted()) {
        String path = properties.pathOf(name + properties.profileSeparator() + profile);
        contexts.add(new ZooKeeperResource(path, true, mayBeLate));
      }
    }
    return contexts.stream().distinct().toList();
  }

  private static SslBundle bundle(
      ConfigDataLocationResolverContext context, Bootstrap bootstrap, String name) {
    SslProperties.Bundles bundles =
        context
            .getBinder()
            .bindOrCreate("spring.ssl", Bindable.of(SslProperties.class), bootstrap.bindHandler())
            .getBundle();
    return Optional.ofNullable(bundles.getPem().get(name))
        .map(PropertiesSslBundle::get)
        .or(() -> Optional.ofNullable(bundles.getJks().get(name)).map(PropertiesSslBundle::get))
        .orElseThrow(() -> new NoSuchSslBundleException(name, "No SSL bundle " + name));
  }
}
