package dev.docent.spring;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Maps;
import dev.docent.config.DocentCache;
import dev.docent.core.ConnectionState;
import dev.docent.core.DocentClient;
import dev.docent.core.DocentException;
import dev.docent.core.Node;
import dev.docent.core.TreeChange;
import dev.docent.core.TreeListener;
import dev.docent.core.UnavailableException;
import dev.docent.core.recipe.ZPaths;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The properties under one node, in Spring Cloud ZooKeeper's layout. Closing the client ends it.
 */
final class ConfigContext {
  private static final Logger LOG = LoggerFactory.getLogger(ConfigContext.class);

  private final DocentClient client;
  private final String path;
  private final Optional<Path> localCopy;
  private final CompletableFuture<DocentCache> cache;
  private volatile @Nullable Map<String, String> loaded;

  ConfigContext(DocentClient client, String path, Optional<Path> copies, Runnable onChange) {
    this.client = client;
    this.path = path;
    String file = URLEncoder.encode(path.substring(1), UTF_8) + ".properties";
    localCopy = copies.map(directory -> directory.resolve(file));
    cache = DocentCache.watchAsync(client, path);
    cache.whenComplete(
        (nodes, error) -> {
          if (error == null) {
            nodes.subscribe(listenerFor(onChange));
          } else if (client.state() != ConnectionState.CLOSED) {
            LOG.error("The config under {} cannot be followed", path, error);
          }
        });
  }

  /** The present values; or, if the ensemble has not yet answered, what may stand in for them. */
  Map<String, String> load(boolean mayBeLate) {
    Optional<DocentCache> nodes = awaitCache();
    if (nodes.isEmpty()) {
      return localCopy.flatMap(this::readCopy).orElseGet(() -> nothingIf(mayBeLate));
    }
    for (DocentException problem : nodes.get().problems()) {
      if (loaded == null) {
        throw problem;
      }
      // Failing a refresh would hold back every other change, in all contexts.
      LOG.error("A part of the config is missing or out of date: {}", problem.getMessage());
    }
    Map<String, String> values = valuesIn(nodes.get());
    if (!values.equals(loaded)) {
      localCopy.ifPresent(file -> writeCopy(file, values));
    }
    loaded = values;
    return values;
  }

  boolean hasChanged() {
    return cache.isDone()
        && !cache.isCompletedExceptionally()
        && !valuesIn(cache.join()).equals(loaded);
  }

  private static TreeListener listenerFor(Runnable onChange) {
    return new TreeListener() {
      @Override
      public void onChange(TreeChange change) {
        onChange.run();
      }

      /** A context that comes late, and is empty, must still replace its local copy. */
      @Override
      public void onReady() {
        onChange.run();
      }
    };
  }

  private Optional<DocentCache> awaitCache() {
    if (!cache.isDone() && !client.state().isConnected()) {
      return Optional.empty();
    }
    try {
      return Optional.of(Waits.forResult(client, cache, "load " + path));
    } catch (UnavailableException e) {
      return Optional.empty();
    }
  }

  private Map<String, String> valuesIn(DocentCache cache) {
    String prefix = ZPaths.child(path, "");
    List<Node> nodes =
        cache.stream()
            .filter(
                node -> !node.path().equals(path) && !(node.path() + "/").contains("/.history/"))
            .toList();
    Set<String> parents = new HashSet<>();
    nodes.forEach(node -> parents.add(ZPaths.parent(node.path())));
    Map<String, String> values = new TreeMap<>();
    for (Node node : nodes) {
      if (node.buffer().hasRemaining() || !parents.contains(node.path())) {
        values.put(node.path().substring(prefix.length()).replace('/', '.'), node.text());
      }
    }
    return values;
  }

  private Map<String, String> nothingIf(boolean mayBeLate) {
    if (!mayBeLate) {
      throw new SetupException(
          "The config under "
              + path
              + " cannot be loaded: the ensemble does not answer, and there is no local copy yet.",
          "Check docent.connect-string. To start without it, import optional:zookeeper:.");
    }
    return Map.of();
  }

  private Optional<Map<String, String>> readCopy(Path file) {
    Properties stored = new Properties();
    try (InputStream in = Files.newInputStream(file)) {
      stored.load(in);
    } catch (NoSuchFileException e) {
      return Optional.empty();
    } catch (IOException | IllegalArgumentException e) {
      throw new SetupException(
          "The local copy of %s in %s cannot be read: %s".formatted(path, file, e),
          "Repair or delete it, or change docent.config.local-copy.",
          e);
    }
    return Optional.of(Maps.fromProperties(stored));
  }

  private void writeCopy(Path file, Map<String, String> values) {
    Properties stored = new Properties();
    stored.putAll(values);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      stored.store(bytes, "Docent's copy of " + path);
      Files.createDirectories(file.toAbsolutePath().getParent());
      PrivateFiles.replace(file, bytes.toByteArray());
    } catch (IOException e) {
      LOG.warn("The local copy of {} cannot be written. Check docent.config.local-copy.", path, e);
    }
  }
}
