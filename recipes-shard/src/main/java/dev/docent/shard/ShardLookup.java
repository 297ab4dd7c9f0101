package dev.docent.shard;

import static com.google.common.base.Preconditions.checkArgument;

import dev.docent.core.recipe.Operation;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.parts.Mirror;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.function.Supplier;

/**
 * Who owns each shard, from a copy that follows the members. It needs no membership, and is safe on
 * any thread.
 *
 * <p><b>Guarantee:</b> each answer was true at some time, and the copy catches up by itself.
 *
 * <p><b>Not promised:</b> that it is true now. The receiver of a request checks its own lease, with
 * {@link ShardMember#shardFor}.
 *
 * <p><b>Cost:</b> no request for an answer; one read whenever a member gains or releases shards.
 */
public final class ShardLookup implements AutoCloseable {
  private record Table(int count, Map<Integer, ShardOwner> owners) {}

  private final String path;

  /** The fleet's {@link Spec} and each {@link Presence}. */
  private final Mirror<Record> mirror;

  private final Supplier<Table> table;

  /** The last that was known, which serves while the fleet's node is missing. */
  private volatile int count;

  private ShardLookup(Recipes recipes, ShardTree tree, int count) {
    this.count = count;
    path = tree.path();
    mirror =
        new Mirror<>(
            recipes,
            tree.fleet(),
            (node, hadValue) ->
                node.path().equals(tree.fleet())
                    ? Optional.of(Spec.of(node))
                    : Presence.of(node).map(member -> member));
    table = mirror.derived(nodes -> tabulate(nodes.values()));
  }

  static Operation<ShardLookup> open(Recipes recipes, ShardTree tree, Spec spec) {
    ShardLookup lookup = new ShardLookup(recipes, tree, spec.count());
    return lookup.mirror.open(1, Presence::isName, lookup);
  }

  /** How many shards there are. It follows a resize. */
  public int count() {
    return table.get().count;
  }

  /** Empty while the shard moves, or waits for an absent member. */
  public Optional<ShardOwner> ownerOf(int shard) {
    Table now = table.get();
    checkArgument(
        shard >= 0 && shard < now.count,
        "%s has shards 0 to %s, and no shard %s",
        path,
        now.count - 1,
        shard);
    return Optional.ofNullable(now.owners.get(shard));
  }

  /** The owner of the key's shard, by {@link Shards#shardOf}. */
  public Optional<ShardOwner> ownerOfKey(String key) {
    Table now = table.get();
    return Optional.ofNullable(now.owners.get(Shards.shardOf(key, now.count)));
  }

  /** The owner of each shard that has one, in the order of the shards. */
  public List<ShardOwner> owners() {
    return table.get().owners.values().stream()
        .sorted(Comparator.comparingInt(ShardOwner::shard))
        .toList();
  }

  /** Whether the copy is known to lag: it is disconnected or closed, or cannot read a node. */
  public boolean isStale() {
    return mirror.isStale();
  }

  @Override
  public void close() {
    mirror.close();
  }

  @Override
  public String toString() {
    return "Lookup of the shards at " + path;
  }

  /** Members are read one by one, so two may list a shard. The later grant is the better guess. */
  private Table tabulate(Collection<Record> nodes) {
    Map<Integer, ShardOwner> owners = new HashMap<>();
    BinaryOperator<ShardOwner> later =
        BinaryOperator.maxBy(Comparator.comparingLong(ShardOwner::token));
    for (Record node : nodes) {
      if (node instanceof Spec spec) {
        count = spec.count();
      } else if (node instanceof Presence member) {
        member.owned().forEach(owner -> owners.merge(owner.shard(), owner, later));
      }
    }
    int known = count;
    owners.keySet().removeIf(shard -> shard >= known);
    return new Table(known, owners);
  }
}
