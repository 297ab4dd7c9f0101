package dev.docent.config;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.DocentClient;
import dev.docent.core.Node;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.ZPaths;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.zookeeper.data.Stat;

/**
 * A config's present value, and which versions its history has. {@link Config#history()} reads
 * their values.
 *
 * @param history the newest of the versions that are kept, newest first
 * @param kept how many there are
 */
public record ConfigAccount(Node value, List<Version> history, int kept) {
  /** The name of the child under which a config keeps all but its value. */
  public static final String HISTORY = ".history";

  /** The name of the folder in that, where subscribers report. */
  public static final String SUBSCRIBERS = "subscribers";

  /** One version in the history. */
  public record Version(int number, Instant publishedAt, int bytes) {}

  /**
   * Empty if no {@link Config} has published at the path. It only reads.
   *
   * @param max how many versions to look up
   */
  public static Optional<ConfigAccount> of(DocentClient client, String path, int max)
      throws InterruptedException {
    ZPaths.checked(path);
    return client.recipes().operation("inspect " + path, s -> read(s, path, max)).await();
  }

  private static CompletableFuture<Optional<ConfigAccount>> read(Scope s, String path, int max) {
    String folder = History.pathOf(path);
    return s.read(Query.data(path).and(Query.children(folder)).synced())
        .thenCompose(
            seen -> {
              if (seen.listing(folder).isEmpty()) {
                return completedFuture(Optional.empty());
              }
              Node value = seen.node(path).orElseThrow();
              List<History.Entry> kept =
                  new History(path, value.version(), seen.node(folder), seen.children(folder))
                      .newestFirst();
              return Futures.all(kept.stream().limit(max).map(entry -> version(s, entry)).toList())
                  .thenApply(found -> found.stream().flatMap(Optional::stream).toList())
                  .thenApply(
                      history -> Optional.of(new ConfigAccount(value, history, kept.size())));
            });
  }

  private static CompletableFuture<Optional<Version>> version(Scope s, History.Entry entry) {
    Function<Stat, Version> describe =
        stat ->
            new Version(
                entry.version(), Instant.ofEpochMilli(entry.timeOf(stat)), stat.getDataLength());
    return s.stat(entry.path()).thenApply(found -> found.map(describe));
  }
}
