package dev.docent.spring;

import static com.google.common.base.Preconditions.checkArgument;

import dev.docent.core.recipe.ZPaths;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.BindResult;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

/** Reads each property under {@code docent}, or else under Spring Cloud ZooKeeper's prefix. */
final class PropertyReader {
  static final List<String> PREFIXES = List.of("docent", "spring.cloud.zookeeper");

  private final Binder binder;
  private final BindHandler handler;
  private final Set<String> asked = new TreeSet<>();

  PropertyReader(Environment environment) {
    this(Binder.get(environment), BindHandler.DEFAULT);
  }

  PropertyReader(Binder binder, BindHandler handler) {
    this.binder = binder;
    this.handler = handler;
  }

  /** The names that were read so far, set or not, without a prefix. */
  Set<String> asked() {
    return asked;
  }

  String applicationName() {
    return binder.bind("spring.application.name", String.class).orElseGet(() -> "application");
  }

  boolean flag(String name, boolean otherwise) {
    return find(name, Boolean.class, value -> {}).orElse(otherwise);
  }

  /** An empty value counts as unset, as that of a placeholder's empty default should. */
  Optional<String> text(String name) {
    return text(name, value -> {});
  }

  Optional<String> text(String name, Consumer<String> check) {
    Consumer<String> unlessEmpty =
        value -> {
          if (!value.isEmpty()) {
            check.accept(value);
          }
        };
    return find(name, String.class, unlessEmpty).filter(value -> !value.isEmpty());
  }

  String path(String name, String otherwise) {
    return pathOf(text(name, PropertyReader::pathOf).orElse(otherwise));
  }

  Optional<Duration> duration(String name) {
    return find(
        name, Duration.class, value -> checkArgument(!value.isNegative(), "it is negative"));
  }

  /** Each as it was written. */
  List<String> paths(String name) {
    return find(name, Bindable.listOf(String.class), all -> all.forEach(PropertyReader::pathOf))
        .orElse(List.of());
  }

  /** The entries under both prefixes. */
  Map<String, String> map(String name) {
    asked.add(name);
    Map<String, String> entries = new TreeMap<>();
    for (String prefix : PREFIXES) {
      binder
          .bind(prefix + "." + name, Bindable.mapOf(String.class, String.class), handler)
          .ifBound(found -> found.forEach(entries::putIfAbsent));
    }
    return entries;
  }

  /**
   * @param check throws {@link IllegalArgumentException} for a wrong value
   */
  <T> Optional<T> find(String name, Class<T> type, Consumer<T> check) {
    return find(name, Bindable.of(type), check);
  }

  private <T> Optional<T> find(String name, Bindable<T> type, Consumer<T> check) {
    asked.add(name);
    for (String prefix : PREFIXES) {
      BindResult<T> found = binder.bind(prefix + "." + name, type, handler);
      if (found.isBound()) {
        try {
          check.accept(found.get());
        } catch (IllegalArgumentException e) {
          throw new SetupException(
              "%s.%s is wrong: %s".formatted(prefix, name, e.getMessage()),
              "Correct that property, or remove it.",
              e);
        }
        return Optional.of(found.get());
      }
    }
    return Optional.empty();
  }

  /** Spring's libraries take a path with or without its first and last slashes. */
  static String pathOf(String written) {
    return ZPaths.checked("/" + written.strip().replaceAll("^/+|/+$", ""));
  }
}
