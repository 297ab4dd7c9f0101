package dev.docent.shard;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.stream.Collectors.joining;

import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Operation;
import dev.docent.core.recipe.Recipes;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.common.PathUtils;
import org.jspecify.annotations.Nullable;

/**
 * One process's place in a fleet, from {@link Shards#member(String)}. It stays until it is closed,
 * and joins again by itself after a loss. Safe on any thread.
 */
public final class ShardMember implements AutoCloseable {
  private final Membership membership;

  private ShardMember(Membership membership) {
    this.membership = membership;
  }

  public String id() {
    return membership.options.id();
  }

  /** The shards whose leases are valid now, in order. Answered locally. */
  public List<Shard> shards() {
    return membership.shards.values().stream().<Shard>map(s -> s).filter(Shard::isValid).toList();
  }

  /** That shard, if its lease is valid now. It may still be starting, or being handed over. */
  public Optional<Shard> shard(int number) {
    return Optional.<Shard>ofNullable(membership.shards.get(number)).filter(Shard::isValid);
  }

  /** The same for a key's shard. Ask it of each request that a {@link ShardLookup} sent here. */
  public Optional<Shard> shardFor(String key) {
    return shard(Shards.shardOf(key, membership.count()));
  }

  /**
   * Hands every shard over now, with no grace, and accepts none from then on. It returns when all
   * are released and the planner has taken them from this id. The member stays until it is closed.
   *
   * <p><b>Failure:</b> it waits through outages. An interrupt ends the wait, but not the drain.
   */
  public void drain() throws InterruptedException {
    checkMayAwaitDrain();
    draining().withoutDeadline().await();
  }

  /** As {@link #drain()}, and false if it is not done in that time. The drain goes on. */
  public boolean drain(Duration timeout) throws InterruptedException {
    checkMayAwaitDrain();
    return draining().optionalWithin(timeout).await().isPresent();
  }

  /** The async form of {@link #drain()}. */
  public CompletableFuture<Void> drainAsync() {
    return draining().withoutDeadline().async(drained -> null);
  }

  /**
   * Revokes every shard, stores their checkpoints and leaves. The shards then wait for this id
   * until its grace is over. Closing the client does the same.
   *
   * <p>It waits for the handler, up to the hand-over timeout for each shard, and through an outage
   * until the leases are lost. Called from the handler, it returns at once.
   */
  @Override
  public void close() {
    closing().awaitUninterruptibly();
  }

  /** The async form of {@link #close()}. */
  public CompletableFuture<Void> closeAsync() {
    return closing().async();
  }

  @Override
  public String toString() {
    return membership.toString();
  }

  private Operation<Boolean> draining() {
    return membership.recipes.operation(
        "drain " + this, scope -> membership.drain(scope).thenApply(drained -> true));
  }

  private void checkMayAwaitDrain() {
    checkState(
        !isCalledByHandler(),
        "A handler cannot wait for a drain, which waits for the handler. Use drainAsync().");
  }

  private Operation<Void> closing() {
    boolean fromWithin = isCalledByHandler();
    return membership
        .recipes
        .<Void>operation(
            "close " + this,
            scope -> {
              CompletableFuture<Void> closed = membership.close();
              return fromWithin ? Futures.done() : closed;
            })
        .withoutDeadline()
        .evenIfClosed();
  }

  private boolean isCalledByHandler() {
    return membership.shards.values().stream().anyMatch(shard -> shard.work.includesCaller());
  }

  /** How to join. Each setter refuses a wrong value at once. */
  public static final class Builder {
    private static final int MAX_TEXT = 200;

    private final Shards shards;
    private final @Nullable String id;
    private String address = "";
    private Profile profile;
    private Duration handOverTimeout = Duration.ofSeconds(30);
    private int maxHandOvers = 64;

    /** With no id, each join draws one. */
    Builder(Shards shards, @Nullable String id) {
      this.shards = shards;
      this.id = id == null ? null : checkedId(id);
      profile = new Profile(1, "", id == null ? Duration.ZERO : Duration.ofSeconds(30));
    }

    /** What a {@link ShardLookup} gives its callers, such as {@code host:port}. */
    public Builder address(String address) {
      this.address = checkedText("address", address);
      return this;
    }

    /** Its share, against the others' weights: from 1, the default, to 10,000. */
    public Builder weight(int weight) {
      profile = new Profile(weight, profile.zone(), profile.grace());
      return this;
    }

    /** Once every member has a zone, each zone gets an equal part of the shards. */
    public Builder zone(String zone) {
      profile = new Profile(profile.weight(), checkedText("zone", zone), profile.grace());
      return this;
    }

    /**
     * How long its shards wait for it, unserved, after it has closed or its session has ended: 30
     * seconds by default, and up to a day. Set it a little above the time that a restart takes.
     */
    public Builder grace(Duration grace) {
      checkArgument(
          id != null || grace.isZero(),
          "A generated id never returns, so it can have no grace. Join with member(id).");
      profile = new Profile(profile.weight(), profile.zone(), grace);
      return this;
    }

    /** How long the handler may take to stop a shard before it is lost: 30 seconds by default. */
    public Builder handOverTimeout(Duration timeout) {
      checkArgument(
          timeout.compareTo(Duration.ZERO) > 0,
          "The hand-over timeout must be positive, not %s",
          timeout);
      handOverTimeout = Duration.ofNanos(NANOSECONDS.convert(timeout));
      return this;
    }

    /** How many shards it hands over at a time: 64 by default. */
    public Builder maxHandOvers(int shards) {
      checkArgument(shards >= 1, "maxHandOvers must be at least 1, not %s", shards);
      maxHandOvers = shards;
      return this;
    }

    /**
     * Joins the fleet, and creates it if it is new. Shards follow through the handler, perhaps
     * before this returns. While an earlier member has the same id, this one waits and gets none.
     *
     * <p><b>Cost:</b> two round trips, then a lease on its node and a place in the planners' line.
     *
     * @throws dev.docent.core.RefusedException if the stored count is another
     */
    public ShardMember join(ShardHandler handler) throws InterruptedException {
      return joining(handler).await();
    }

    /** The async form of {@link #join}. */
    public CompletableFuture<ShardMember> joinAsync(ShardHandler handler) {
      return joining(handler).async();
    }

    private Operation<ShardMember> joining(ShardHandler handler) {
      Recipes recipes = shards.recipes;
      String chosen = id != null ? id : recipes.newId().toString();
      MemberOptions options =
          new MemberOptions(chosen, id == null, address, profile, handOverTimeout, maxHandOvers);
      Membership membership =
          new Membership(recipes, shards.tree, options, requireNonNull(handler, "handler"));
      return recipes
          .<ShardMember>operation(
              "join " + shards.tree.path(),
              scope ->
                  shards
                      .open(scope)
                      .thenCompose(spec -> membership.join(scope, spec))
                      .thenApply(joined -> new ShardMember(membership)))
          .undoing(late -> membership.close());
    }

    private static String checkedId(String id) {
      checkArgument(
          checkedText("id", id).indexOf('/') < 0,
          "A member's id must have no slash, but is \"%s\"",
          id);
      try {
        PathUtils.validatePath("/" + id);
      } catch (IllegalArgumentException e) {
        throw new IllegalArgumentException(
            "A member's id must suit a node's name. " + e.getMessage(), e);
      }
      return id;
    }

    private static String checkedText(String what, String text) {
      checkArgument(
          !text.isBlank()
              && text.length() <= MAX_TEXT
              && text.chars().noneMatch(Character::isISOControl),
          "A member's %s must be one line of 1 to %s characters",
          what,
          MAX_TEXT);
      return text;
    }
  }
}
