package dev.docent.shard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.hash.Hashing;
import dev.docent.core.DocentClient;
import dev.docent.core.Node;
import dev.docent.core.RefusedException;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Operation;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.Seen;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A number of shards at one path, spread over whoever has joined. There is no controller to run:
 * one of the members plans for all. It holds no state, and is safe on any thread.
 *
 * <p><b>Guarantee:</b> each owned shard is a {@link Shard lease}, and no two for one shard are
 * valid at once, except just after an operator deletes a member's node or closes its session. A
 * shard is revoked before it is assigned, and only as many move as balance needs.
 *
 * <p><b>Cost:</b> a member claims or releases many shards in one write. A stable fleet changes no
 * node.
 *
 * <p><b>Failure:</b> a crashed member's shards are unserved for its session timeout and its grace.
 */
public final class Shards {
  final Recipes recipes;
  final ShardTree tree;
  private final @Nullable Spec expected;

  /**
   * The first to use the path stores the count, and another count is refused from then on. Keys
   * change shards in a resize, so start with many: ten or more for each member that you may run.
   *
   * @param count up to about 26,000 with ZooKeeper's default packet
   */
  public Shards(DocentClient client, String path, int count) {
    recipes = client.recipes();
    tree = new ShardTree(path);
    expected = Spec.of(tree.checkedCount(recipes, count));
  }

  /** For shards that exist, whatever their count. */
  public Shards(DocentClient client, String path) {
    recipes = client.recipes();
    tree = new ShardTree(path);
    expected = null;
  }

  /**
   * A key's shard: the jump consistent hash of the first 64 bits of the MurmurHash3 (x64, 128 bits)
   * of its UTF-8. That will not change. A higher count moves keys only to the new shards.
   */
  public static int shardOf(String key, int count) {
    return Hashing.consistentHash(Hashing.murmur3_128().hashString(key, UTF_8), count);
  }

  /** Prepares to join with an id that outlasts a restart, such as the name of a host or a pod. */
  public ShardMember.Builder member(String id) {
    return new ShardMember.Builder(this, requireNonNull(id, "id"));
  }

  /** Prepares to join with a generated id, whose shards move as soon as it has gone. */
  public ShardMember.Builder member() {
    return new ShardMember.Builder(this, null);
  }

  /** Loads the owners, and follows them until it is closed. */
  public ShardLookup lookup() throws InterruptedException {
    return ShardLookup.open(recipes, tree, opening().await()).await();
  }

  /** The async form of {@link #lookup()}. */
  public CompletableFuture<ShardLookup> lookupAsync() {
    CompletableFuture<Spec> opened = opening().async();
    CompletableFuture<ShardLookup> result = new CompletableFuture<>();
    result.whenComplete((lookup, error) -> opened.cancel(false));
    Futures.on(
        opened,
        spec -> {
          CompletableFuture<ShardLookup> loading = ShardLookup.open(recipes, tree, spec).async();
          result.whenComplete((lookup, error) -> loading.cancel(false));
          Futures.on(
              loading,
              lookup -> {
                if (!result.complete(lookup)) {
                  lookup.close();
                }
              },
              result::completeExceptionally);
        },
        result::completeExceptionally);
    return result;
  }

  /**
   * Changes the stored count, for running members and lookups too. Growing moves an old shard only
   * if balance needs it. Shrinking first revokes the shards that go, and waits for that; keys move
   * only then. Their checkpoints are kept.
   *
   * <p><b>Failure:</b> a shrink that has begun goes on after an interrupt or a missed deadline.
   */
  public void resize(int count) throws InterruptedException {
    resizing(count).await();
  }

  /** The async form of {@link #resize}. */
  public CompletableFuture<Void> resizeAsync(int count) {
    return resizing(count).async();
  }

  /**
   * Says which shards are heavier than the rest, which weigh 1. It replaces all earlier weights.
   *
   * <p><b>Guarantee:</b> a member's load is within the heaviest shard's weight of its quota. The
   * fewest moves are promised only for shards of equal weight.
   *
   * @param weights from 1 to 10,000, by shard
   */
  public void setWeights(Map<Integer, Integer> weights) throws InterruptedException {
    weighing(weights).await();
  }

  /** The async form of {@link #setWeights}. */
  public CompletableFuture<Void> setWeightsAsync(Map<Integer, Integer> weights) {
    return weighing(weights).async();
  }

  /**
   * Whether the grant with that token stood at a moment after this call began.
   *
   * <p><b>Cost:</b> a write, and a read of each member.
   */
  public boolean isHeldWith(int shard, long token) throws InterruptedException {
    return verifying(shard, token).await();
  }

  /** The async form of {@link #isHeldWith}. */
  public CompletableFuture<Boolean> isHeldWithAsync(int shard, long token) {
    return verifying(shard, token).async();
  }

  /** The stored spec, unless its count is not the one expected. */
  CompletableFuture<Spec> open(Scope scope) {
    return tree.open(scope, expected)
        .thenApply(
            node -> {
              Spec stored = Spec.of(node);
              int count = expected == null ? stored.count() : expected.count();
              if (count != stored.count() && count != stored.served()) {
                throw new RefusedException(
                    "%s has %d shards, but was opened with %d. Open it with %2$d, or call resize(%3$d)."
                        .formatted(tree.path(), stored.served(), count));
              }
              return stored;
            });
  }

  private Operation<Spec> opening() {
    return recipes.operation("open the shards at " + tree.path(), this::open);
  }

  private Operation<Void> resizing(int count) {
    Spec first = Spec.of(tree.checkedCount(recipes, count));
    return recipes.operation(
        "resize " + tree.path(),
        scope ->
            update(scope, expected == null ? null : first, spec -> spec.resizedTo(count))
                .thenCompose(spec -> spec.isShrinking() ? awaitShrink(scope) : Futures.done()));
  }

  /** The planner ends a shrink. With no member there is no planner, and nothing to revoke. */
  private CompletableFuture<Void> awaitShrink(Scope scope) {
    String fleet = tree.fleet();
    Predicate<Seen> isOver =
        seen -> seen.node(fleet).map(Spec::of).filter(Spec::isShrinking).isEmpty();
    return scope.attempt(
        s ->
            s.until(
                    Query.data(fleet).and(Query.children(fleet)),
                    isOver.or(seen -> seen.children(fleet).stream().noneMatch(Presence::isName)))
                .thenCompose(
                    seen ->
                        isOver.test(seen)
                            ? Futures.done()
                            : Futures.discard(store(s, seen, Spec::shrunk))));
  }

  private Operation<Void> weighing(Map<Integer, Integer> weights) {
    SortedMap<Integer, Integer> copy = new TreeMap<>(weights);
    copy.values().forEach(weight -> Spec.checkedWeight("A shard's", weight));
    UnaryOperator<Spec> change =
        spec -> {
          for (int shard : copy.keySet()) {
            if (shard < 0 || shard >= spec.count()) {
              throw new RefusedException(
                  "%s has shards 0 to %d, so shard %d can have no weight."
                      .formatted(tree.path(), spec.count() - 1, shard));
            }
          }
          return new Spec(spec.count(), spec.served(), copy);
        };
    return recipes.operation(
        "set the weights of " + tree.path(),
        scope -> Futures.discard(update(scope, expected, change)));
  }

  private CompletableFuture<Spec> update(
      Scope scope, @Nullable Spec first, UnaryOperator<Spec> change) {
    return scope.attempt(
        s ->
            tree.open(s, first)
                .thenCompose(exists -> s.read(Query.data(tree.fleet())))
                .thenCompose(seen -> store(s, seen, change)));
  }

  private CompletableFuture<Spec> store(Scope scope, Seen seen, UnaryOperator<Spec> change) {
    Optional<Node> node = seen.node(tree.fleet());
    if (node.isEmpty()) {
      return scope.restart();
    }
    Spec next = change.apply(Spec.of(node.get()));
    return scope
        .commitOwn(
            new Transaction().set(tree.fleet(), next.encode()), seen.versionOnly(tree.fleet()))
        .thenApply(committed -> next);
  }

  private Operation<Boolean> verifying(int shard, long token) {
    return recipes.operation(
        "verify a token of " + tree.path(),
        scope ->
            scope
                .read(Query.children(tree.fleet()).latest())
                .thenCompose(seen -> tree.members(scope, seen.children(tree.fleet())))
                .thenApply(
                    members ->
                        members.stream()
                            .anyMatch(
                                member -> Objects.equals(member.tokens().get(shard), token))));
  }
}
