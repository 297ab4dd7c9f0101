package dev.docent.lock;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.docent.core.DocentClient;
import dev.docent.core.NodeOptions;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Committed;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Grant;
import dev.docent.core.recipe.Layout;
import dev.docent.core.recipe.Line;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.ZPaths;
import dev.docent.core.recipe.parts.Holdings;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;

/**
 * A mutex for each of any number of strings, such as user ids or file names. A key costs nothing,
 * in this process or in the tree, unless it is held or awaited.
 *
 * <p><b>Guarantee:</b> as {@link InterProcessMutex}, for each key. Keys are equal only if their
 * characters are.
 *
 * <p><b>Cost:</b> one round trip when uncontended. Creating and deleting the key's node adds two
 * writes to each grant, which nobody waits for.
 *
 * <p><b>Failure:</b> the node of a key whose last user crashed is left to the ensemble's reaper.
 */
public final class LocksByKey {
  private final Recipes recipes;
  private final String path;
  private final UnaryOperator<String> nameOfKey;
  private final byte[] description;
  private final Holdings holdings;

  /** Nothing is sent until it is used. */
  public LocksByKey(DocentClient client, String path) {
    this(client, path, client.recipes().clientName());
  }

  /**
   * @param description what {@link InterProcessMutex#contenders()} shows for these locks, in place
   *     of the client's name
   */
  public LocksByKey(DocentClient client, String path, String description) {
    this(client, path, description, KeyNames::nameOf);
  }

  private LocksByKey(
      DocentClient client, String path, String description, UnaryOperator<String> nameOfKey) {
    this.recipes = client.recipes();
    this.path = ZPaths.checkedBelowRoot(path);
    this.nameOfKey = nameOfKey;
    this.description = description.getBytes(UTF_8);
    this.holdings = Holdings.reentrant(recipes);
  }

  /**
   * Locks whose keys are appended to the path as they are, for sharing them with processes that do
   * so, such as Spring Integration's. A slash in a key nests its node, and a key that makes no path
   * is refused.
   */
  public static LocksByKey withRawKeys(DocentClient client, String path) {
    return new LocksByKey(client, path, client.recipes().clientName(), key -> key);
  }

  /**
   * The key's mutex. There is no need to keep it: a thread can re-enter or release through any
   * mutex that this object gives for the same key.
   */
  public InterProcessMutex forKey(String key) {
    Line line = new Line(pathOf(key), Layout.MUTEX, "mutex-by-key");
    return new InterProcessMutex(recipes, line, holdings, scope -> join(scope, line));
  }

  /** The path of the key's mutex, for a peer that uses a plain mutex or Curator's. */
  public String pathOf(String key) {
    return ZPaths.child(path, nameOfKey.apply(key));
  }

  @Override
  public String toString() {
    return "LocksByKey(" + path + ")";
  }

  private CompletableFuture<Grant> join(Scope s, Line line) {
    // The key's node is usually missing, so it is sent ahead unasked. If that fails, the line
    // copes.
    CompletableFuture<Committed> made =
        s.send(new Transaction().create(line.path(), new byte[0], NodeOptions.container()));
    Runnable cleanUp = () -> recipes.run(later -> deleteIfUnused(later, line.path(), made));
    return s.line(line, "", false, description)
        .whenComplete(
            (grant, error) -> {
              if (error != null) {
                cleanUp.run();
              } else {
                grant.afterGivenBack(cleanUp);
              }
            });
  }

  // The ensemble reaps containers too slowly for a busy service. A node that others use refuses
  // this, and one that holds data is left alone.
  private static CompletableFuture<Void> deleteIfUnused(
      Scope s, String key, CompletableFuture<Committed> made) {
    return made.thenApply(committed -> committed.stat(0))
        .exceptionallyCompose(wasThere -> s.stat(key))
        .thenCompose(
            found ->
                found
                    .filter(stat -> stat.getDataLength() == 0)
                    .map(stat -> s.tidy(new Transaction().delete(key, stat.getVersion())))
                    .map(Futures::discard)
                    .orElseGet(Futures::done));
  }
}
