package dev.docent.cli.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.docent.core.DocentClient;
import dev.docent.shard.Shard;
import dev.docent.shard.ShardHandler;
import dev.docent.shard.ShardMember;
import dev.docent.shard.Shards;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/** The demo's shards, through a failover, a join and a member's disappearance. */
final class ShardTour {
  private static final int COUNT = 12;

  private final Cast cast;
  private final Narrator narrator;

  // Guarded by this.
  private final Map<Integer, Shard> latest = new TreeMap<>();
  private final Map<Integer, String> owners = new TreeMap<>();
  private int grants;
  private int overlaps;
  private int membersAwaited;
  private CompletableFuture<Integer> even = new CompletableFuture<>();

  private final CompletableFuture<Boolean> victimLost = new CompletableFuture<>();
  private final List<Shard> first;
  private List<Shard> victims = List.of();

  ShardTour(Cast cast, Narrator narrator) throws InterruptedException {
    this.cast = cast;
    this.narrator = narrator;
    for (var regular : cast.regulars().entrySet()) {
      cast.closeFirst(join(regular.getValue(), regular.getKey())::close);
    }
    awaitEven(cast.regulars().size());
    first = leases();
    narrator.say("shards: %d are spread as %s", COUNT, shares());
  }

  void afterFailover() {
    narrator.check(first.stream().allMatch(Shard::isValid), "shards: every lease still stands");
  }

  void involve(Cast.Victim victim) throws InterruptedException {
    ShardMember member = join(victim.client(), Cast.VICTIM);
    // A member would join again, and this one is to stay away.
    victimLost.thenRun(member::close);
    int moved = awaitEven(cast.regulars().size() + 1);
    victims = member.shards();
    for (Shard shard : victims) {
      shard.saveCheckpoint(Cast.VICTIM.getBytes(UTF_8));
    }
    narrator.check(
        moved == victims.size(), "shards: %d moved to %s, and no other", moved, Cast.VICTIM);
  }

  void afterCutOff() throws InterruptedException {
    Cast.await(victimLost, "her to lose her shards");
    awaitEven(cast.regulars().size());
    List<Shard> now = leases();
    narrator.check(
        victims.stream()
            .map(old -> now.get(old.number()).checkpoint().map(data -> new String(data, UTF_8)))
            .allMatch(Optional.of(Cast.VICTIM)::equals),
        "shards: hers were taken over with her checkpoints: %s",
        shares());
  }

  synchronized void audit() {
    narrator.check(
        overlaps == 0, "shards: %d grants met a valid lease or a higher token", overlaps);
  }

  /** Returns how many shards were assigned since the last time. */
  private int awaitEven(int members) throws InterruptedException {
    CompletableFuture<Integer> next = new CompletableFuture<>();
    synchronized (this) {
      membersAwaited = members;
      even = next;
      lookWhetherEven();
    }
    return Cast.await(next, "the shards to spread");
  }

  private synchronized void lookWhetherEven() {
    if (!even.isDone()
        && shares().values().stream().filter(n -> n * membersAwaited == COUNT).count()
            == membersAwaited) {
      even.complete(grants);
      grants = 0;
    }
  }

  private synchronized Map<String, Integer> shares() {
    Map<String, Integer> shares = new TreeMap<>();
    owners.values().forEach(name -> shares.merge(name, 1, Integer::sum));
    return shares;
  }

  private synchronized List<Shard> leases() {
    return List.copyOf(latest.values());
  }

  private synchronized void onGrant(String name, Shard shard) {
    Shard before = latest.put(shard.number(), shard);
    overlaps += before != null && (before.isValid() || before.token() >= shard.token()) ? 1 : 0;
    owners.put(shard.number(), name);
    grants++;
    lookWhetherEven();
  }

  private ShardMember join(DocentClient client, String name) throws InterruptedException {
    return new Shards(client, cast.path("shards"), COUNT)
        .member(name)
        .grace(Duration.ZERO)
        .join(
            new ShardHandler() {
              @Override
              public void onAssigned(Shard shard) {
                onGrant(name, shard);
              }

              @Override
              public Optional<byte[]> onRevoked(Shard shard) {
                return Optional.empty();
              }

              @Override
              public void onLost(Shard shard) {
                victimLost.complete(true);
              }
            });
  }
}
