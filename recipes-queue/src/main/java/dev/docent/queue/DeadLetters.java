package dev.docent.queue;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.docent.core.ConflictException;
import dev.docent.core.ConflictException.Reason;
import dev.docent.core.DocentClient;
import dev.docent.core.Node;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Committed;
import dev.docent.core.recipe.Connection;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.ZPaths;
import dev.docent.core.recipe.parts.LogSegment;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;

/**
 * The items of a queue that used up their attempts, were rejected or could never be decoded. They
 * keep their room in the queue until they are requeued and acknowledged, or discarded.
 */
public final class DeadLetters {
  private static final int MAX_PAGE = 1000;
  private static final Pattern ID = Pattern.compile("seg-\\d{10}-[0-9a-z]+/item-\\d{10}");

  private final Recipes recipes;
  private final QueueTree tree;

  DeadLetters(Recipes recipes, QueueTree tree) {
    this.recipes = recipes;
    this.tree = tree;
  }

  /** The dead letters of whatever kind of queue is at the path. */
  public static DeadLetters of(DocentClient client, String path) {
    return new DeadLetters(client.recipes(), new QueueTree(path));
  }

  public long count() throws InterruptedException {
    return recipes
        .operation("count the dead letters of " + tree.path(), scope -> Tally.read(scope, tree))
        .await()
        .dead();
  }

  /** The oldest ones, up to {@code max}, which may be 1,000 at most. */
  public List<DeadLetter> list(int max) throws InterruptedException {
    return page("", max);
  }

  /** Those that follow the one with that id, which need not exist any more. */
  public List<DeadLetter> listAfter(String id, int max) throws InterruptedException {
    return page(checked(id), max);
  }

  /**
   * Moves one to the back of the queue, at its old priority and with all its attempts restored.
   *
   * @return false if it is not there
   */
  public boolean requeue(String id) throws InterruptedException {
    return settle("requeue", id, this::requeue);
  }

  /**
   * Deletes one for good.
   *
   * @return false if it is not there
   */
  public boolean discard(String id) throws InterruptedException {
    return settle(
        "discard",
        id,
        (scope, on, letter, steps) -> scope.commitOwn(Tally.REMOVED.raise(tree, steps, 1), on));
  }

  /** Requeues those that are there now, oldest first, and returns how many. */
  public long requeueAll() throws InterruptedException {
    return settleAll(this::requeue);
  }

  /** Discards those that are there now, and returns how many. */
  public long discardAll() throws InterruptedException {
    return settleAll(this::discard);
  }

  private interface ById {
    boolean settle(String id) throws InterruptedException;
  }

  private interface Settlement {
    CompletableFuture<Committed> commit(Scope scope, Connection on, Node letter, Transaction steps);
  }

  // Bounded by the count, since an item that is requeued may die again while this runs.
  private long settleAll(ById each) throws InterruptedException {
    long left = count();
    long settled = 0;
    String after = "";
    while (left > 0) {
      List<DeadLetter> page = page(after, (int) Math.min(left, 100));
      left = page.isEmpty() ? 0 : left - page.size();
      for (DeadLetter letter : page) {
        settled += each.settle(letter.id()) ? 1 : 0;
        after = letter.id();
      }
    }
    recipes.operation("recount the dead letters of " + tree.path(), this::recount).await();
    return settled;
  }

  /** Once none is left, writes off those that an operator deleted. A repeat fails its checks. */
  private CompletableFuture<Void> recount(Scope scope) {
    return Tally.read(scope, tree)
        .thenCompose(
            counts ->
                page(scope, "", 1)
                    .thenCompose(
                        letters -> {
                          if (!letters.isEmpty() || counts.dead() == 0) {
                            return Futures.done();
                          }
                          int gone = (int) Math.min(counts.dead(), Tally.MAX_CORRECTION);
                          Transaction steps = counts.unchanged(Tally.BURIED, Tally.UNBURIED);
                          Tally.UNBURIED.raise(tree, steps, gone);
                          Tally.REMOVED.raise(tree, steps, gone);
                          return Futures.onConflict(
                              Futures.discard(scope.tidy(steps)),
                              Reason.BAD_VERSION,
                              Futures::done);
                        }));
  }

  private CompletableFuture<Committed> requeue(
      Scope scope, Connection on, Node letter, Transaction steps) {
    Envelope dead = Envelope.parse(letter);
    byte[] revived = Envelope.fresh(dead.priority(), dead.payload()).bytes();
    return tree.lane(dead.priority()).append(scope, on, steps, revived);
  }

  private boolean settle(String verb, String id, Settlement settlement)
      throws InterruptedException {
    String path = tree.dead().path() + "/" + checked(id);
    return recipes
        .operation(
            verb + " a dead letter of " + tree.path(),
            scope -> scope.connection().thenCompose(on -> settle(scope, on, path, settlement)))
        .await();
  }

  private CompletableFuture<Boolean> settle(
      Scope scope, Connection on, String path, Settlement settlement) {
    LogSegment segment = tree.dead().segment(ZPaths.name(ZPaths.parent(path))).orElseThrow();
    Transaction steps = Tally.UNBURIED.raise(tree, new Transaction().delete(path), 1);
    scope.sync();
    CompletableFuture<Boolean> settled =
        scope
            .get(path)
            .thenCompose(
                letter ->
                    letter.isEmpty() || LogSegment.numberOf(path) > segment.size()
                        ? completedFuture(false)
                        : settlement
                            .commit(scope, on, letter.get(), steps)
                            .thenRun(() -> scope.tidy(segment.removal()))
                            .thenApply(unused -> true));
    return Futures.recover(
        settled,
        ConflictException.class,
        conflict -> {
          if (!on.isCurrent()) {
            return scope.restart();
          }
          return conflict.reason() == Reason.NO_NODE
              ? completedFuture(false)
              : failedFuture(conflict);
        });
  }

  private List<DeadLetter> page(String after, int max) throws InterruptedException {
    checkArgument(max >= 1 && max <= MAX_PAGE, "List from 1 to %s at once, not %s", MAX_PAGE, max);
    return recipes
        .operation("list the dead letters of " + tree.path(), scope -> page(scope, after, max))
        .await();
  }

  private CompletableFuture<List<DeadLetter>> page(Scope scope, String after, int max) {
    LaneReader reader = new LaneReader(scope);
    scope.sync();
    return reader
        .complete(
            () ->
                new Tour(reader, tree.dead().path())
                    .after(after)
                    .page(max, entry -> reader.read(entry.path())))
        .thenApply(nodes -> nodes.stream().map(this::letterIn).toList());
  }

  private DeadLetter letterIn(Node node) {
    Envelope envelope = Envelope.parse(node);
    return new DeadLetter(
        node.path().substring(tree.dead().path().length() + 1),
        envelope.payload(),
        envelope.attempts(),
        envelope.cause(),
        Instant.ofEpochMilli(node.stat().getCtime()));
  }

  private static String checked(String id) {
    checkArgument(ID.matcher(id).matches(), "\"%s\" is not the id of a dead letter", id);
    return id;
  }
}
