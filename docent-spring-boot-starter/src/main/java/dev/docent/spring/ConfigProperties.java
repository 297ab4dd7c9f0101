package dev.docent.spring;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/** What {@code spring.config.import=zookeeper:} loads, and how it is followed. */
record ConfigProperties(
    boolean enabled,
    String root,
    String defaultContext,
    Optional<String> givenName,
    String applicationName,
    String profileSeparator,
    boolean failFast,
    Optional<Path> localCopy,
    Duration quietPeriod) {

  static ConfigProperties read(PropertyReader read) {
    return new ConfigProperties(
        read.flag("enabled", true) && read.flag("config.enabled", true),
        read.path("config.root", "/config"),
        read.text("config.default-context", PropertyReader::pathOf).orElse("application"),
        read.text("config.name", PropertyReader::pathOf),
        read.applicationName(),
        read.text("config.profile-separator").orElse(","),
        read.flag("config.fail-fast", true),
        read.text("config.local-copy").map(Path::of),
        read.duration("config.watcher.quiet-period").orElse(Duration.ofMillis(200)));
  }

  String name() {
    return givenName.orElse(applicationName);
  }

  /** The path of a context, such as the application's name with a profile. */
  String pathOf(String context) {
    return PropertyReader.pathOf(root + PropertyReader.pathOf(context));
  }
}
