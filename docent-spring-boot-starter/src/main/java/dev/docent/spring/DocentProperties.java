package dev.docent.spring;

import java.util.Collection;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.boot.context.properties.source.UnboundElementsSourceFilter;
import org.springframework.core.env.Environment;

/** All the starter's properties. They are described in its configuration metadata. */
record DocentProperties(
    ClientProperties client,
    ConfigProperties config,
    DiscoveryProperties discovery,
    String lockRoot,
    String leaderRoot,
    List<String> leaderRoles,
    String jobsRoot) {
  private static final Logger LOG = LoggerFactory.getLogger(DocentProperties.class);

  /** Those that {@link ConditionalOnDocent} reads. */
  private static final List<String> SWITCHES =
      List.of("config.watcher.enabled", "discovery.enabled", "discovery.register");

  private static final Set<String> IGNORED =
      Set.of("base-sleep-time-ms", "max-retries", "max-sleep-ms", "config.import-check.enabled");
  private static final List<String> UNSUPPORTED = List.of("dependencies", "dependency", "prefix");

  /** Also refuses a property that would otherwise have no effect. */
  static DocentProperties read(Environment environment) {
    PropertyReader read = new PropertyReader(environment);
    DocentProperties properties = read(read);
    // Variables and system properties are shared with other programs.
    var unshared = new UnboundElementsSourceFilter();
    for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
      if (source instanceof IterableConfigurationPropertySource names && unshared.apply(source)) {
        names.forEach(name -> check(source, name, read.asked()));
      }
    }
    return properties;
  }

  static DocentProperties read(PropertyReader read) {
    SWITCHES.forEach(name -> read.flag(name, true));
    return new DocentProperties(
        ClientProperties.read(read),
        ConfigProperties.read(read),
        DiscoveryProperties.read(read),
        read.path("integration.lock-root", DocentLockRegistry.DEFAULT_ROOT),
        read.path("integration.leader-root", DocentLeaderInitiator.DEFAULT_ROOT),
        read.paths("integration.leader-roles"),
        read.path("jobs.root", "/jobs/" + read.applicationName().replaceFirst("^/", "")));
  }

  /** That is what YAML makes of a section whose lines are all commented out. */
  private static boolean isEmpty(
      ConfigurationPropertySource source, ConfigurationPropertyName name) {
    ConfigurationProperty property = source.getConfigurationProperty(name);
    return property == null || "".equals(property.getValue());
  }

  private static void check(
      ConfigurationPropertySource source, ConfigurationPropertyName name, Set<String> known) {
    for (String prefix : PropertyReader.PREFIXES) {
      if (!ConfigurationPropertyName.of(prefix).isAncestorOf(name) || isEmpty(source, name)) {
        continue;
      }
      if (isAmong(name, prefix, IGNORED)) {
        LOG.info("{} is ignored: Docent has no need of it.", name);
      } else if (isAmong(name, prefix, UNSUPPORTED)) {
        throw new SetupException(
            name + " is not supported: Docent has no aliases for services.",
            "Remove it, and call each service by its path below docent.discovery.root.");
      } else if (!isAmong(name, prefix, known)) {
        // Never with its value, which may be a password under a misspelt name.
        throw new SetupException(
            name + " is not a property of Docent's starter.",
            "Correct or remove it. Those under %s are: %s."
                .formatted(prefix, String.join(", ", known)));
      }
    }
  }

  private static boolean isAmong(
      ConfigurationPropertyName name, String prefix, Collection<String> names) {
    return names.stream()
        .map(known -> ConfigurationPropertyName.of(prefix + "." + known))
        .anyMatch(known -> known.equals(name) || known.isAncestorOf(name));
  }
}
