package dev.docent.lock;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.docent.core.ConflictException;
import dev.docent.core.ConflictException.Reason;
import dev.docent.core.Contender;
import dev.docent.core.DocentClient;
import dev.docent.core.LineAccount;
import dev.docent.core.Node;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Layout;
import dev.docent.core.recipe.NodeId;
import dev.docent.core.recipe.Operation;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.ZPaths;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Takes a lock away from holders that will not let go: a mutex, a read/write lock or a semaphore,
 * held through Docent or Curator. For a lock by key, give {@link LocksByKey#pathOf}.
 *
 * <p><b>Guarantee:</b> only the grants that the caller has seen are ended, never a later one.
 *
 * <p><b>Not promised:</b> that a deposed holder stops. Docent's loses its lease when it hears, by
 * which time the next may have started, and its guarded writes fail at once. Curator's is not told.
 */
public final class LockBreaker {
  private final DocentClient client;
  private final String path;

  public LockBreaker(DocentClient client, String path) {
    this.client = client;
    this.path = ZPaths.checked(path);
  }

  /** Whoever holds a lock at the path, with an entry for each permit of a semaphore. */
  public List<Contender> holders() throws InterruptedException {
    List<Contender> holders = new ArrayList<>();
    for (LineAccount line : LineAccount.of(client, path, Integer.MAX_VALUE)) {
      if (line.layout() != Layout.LATCH) {
        line.contenders().stream().filter(Contender::holding).forEach(holders::add);
      }
    }
    SemaphoreAccount.of(client, path, Integer.MAX_VALUE)
        .ifPresent(semaphore -> holders.addAll(semaphore.holders()));
    return List.copyOf(holders);
  }

  /**
   * Deletes the nodes of those holders, in one transaction. Waiters keep their places.
   *
   * @param seen from {@link #holders()}, or from the lock's own list
   * @return those that were deposed; the others had let go
   */
  public List<Contender> depose(Collection<Contender> seen) throws InterruptedException {
    return deposing(seen).await();
  }

  public CompletableFuture<List<Contender>> deposeAsync(Collection<Contender> seen) {
    return deposing(seen).async();
  }

  private Operation<List<Contender>> deposing(Collection<Contender> seen) {
    Map<String, Contender> byPath = new LinkedHashMap<>();
    for (Contender holder : seen) {
      String node = holder.node().path();
      checkArgument(
          holder.holding() && ZPaths.isWithin(node, path),
          "%s is not a holder of %s. Choose among holders().",
          node,
          path);
      byPath.put(node, holder);
    }
    List<Contender> holders = List.copyOf(byPath.values());
    return client
        .recipes()
        .operation(
            "break the lock " + path, scope -> scope.attemptUnbroken(s -> depose(s, holders)));
  }

  // On one connection, and by id: another client's names need not be unique, nor a restored tree's.
  private static CompletableFuture<List<Contender>> depose(Scope s, List<Contender> holders) {
    return s.connection()
        .thenCompose(
            on -> {
              s.sync();
              return s.getEach(holders.stream().map(holder -> holder.node().path()).toList())
                  .thenApply(nodes -> stillThere(holders, nodes))
                  .thenCompose(
                      left -> {
                        Transaction steps = new Transaction();
                        left.forEach(holder -> steps.delete(holder.node().path()));
                        return Futures.recover(
                            s.commitOwn(steps, on).thenApply(done -> left),
                            ConflictException.class,
                            race ->
                                race.reason() == Reason.NOT_EMPTY
                                    ? failedFuture(race)
                                    : s.restart());
                      });
            });
  }

  private static List<Contender> stillThere(List<Contender> holders, List<Optional<Node>> nodes) {
    List<Contender> left = new ArrayList<>();
    for (int i = 0; i < holders.size(); i++) {
      if (nodes.get(i).map(NodeId::of).equals(Optional.of(NodeId.of(holders.get(i).node())))) {
        left.add(holders.get(i));
      }
    }
    return List.copyOf(left);
  }
}
