package dev.docent.lock;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.Contender;
import dev.docent.core.DocentClient;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.ZPaths;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;

/**
 * Who has a semaphore's permits and who waits for one, whether they use Docent or Curator.
 *
 * @param limit empty if none is stored, as for a semaphore mutex or one that only Curator uses
 * @param holders one for each permit that was read, oldest first
 * @param waiters the front of the line
 */
public record SemaphoreAccount(
    String path,
    OptionalInt limit,
    List<Contender> holders,
    int taken,
    List<Contender> waiters,
    int waiting) {

  /** A semaphore's node has a child of one of these names. */
  public static final List<String> SIGNS = List.of(Limit.NAME, PermitPool.PERMITS);

  private static final Pattern PERMIT = Pattern.compile(PermitPool.MARKER + "\\d{10}$");

  /**
   * Empty if there is no semaphore at the path. It only reads.
   *
   * @param max how many holders to read, and how many waiters
   */
  public static Optional<SemaphoreAccount> of(DocentClient client, String path, int max)
      throws InterruptedException {
    ZPaths.checked(path);
    return client.recipes().operation("inspect " + path, s -> read(s, path, max)).await();
  }

  /** Whether a node of that name stands for a permit. */
  public static boolean isPermit(String name) {
    return PERMIT.matcher(name).find();
  }

  private static CompletableFuture<Optional<SemaphoreAccount>> read(Scope s, String path, int max) {
    // Where none is stored, the limit may be as low as one.
    PermitPool pool = new PermitPool(path, Limit.alwaysOne(path), "account", "");
    return s.read(pool.count.and(Query.children(pool.gate.path())).synced())
        .thenCompose(
            seen -> {
              OptionalInt limit = pool.limit.storedIn(seen);
              List<String> line = seen.children(pool.gate.path());
              int waiting = pool.gate.layout().order(line).size();
              int surelyTaken = Math.min(pool.inUse(seen).size(), pool.limit.peek(seen));
              boolean aboutToGrant =
                  waiting > 0
                      && seen.listing(pool.permits).filter(l -> l.names().isEmpty()).isPresent();
              if (limit.isEmpty() && surelyTaken == 0 && !aboutToGrant) {
                return completedFuture(Optional.empty());
              }
              return pool.holders(s, seen, max)
                  .thenCombine(
                      pool.atGate(s, line, max),
                      (holders, front) ->
                          Optional.of(
                              new SemaphoreAccount(
                                  path,
                                  limit,
                                  holders.stream().limit(max).toList(),
                                  Math.max(surelyTaken, holders.size()),
                                  front.stream()
                                      .map(one -> new Contender(one.node(), false, false))
                                      .toList(),
                                  waiting)));
            });
  }
}
