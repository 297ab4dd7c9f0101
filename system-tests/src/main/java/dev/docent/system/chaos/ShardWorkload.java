package dev.docent.system.chaos;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Stopwatch;
import com.google.common.primitives.Longs;
import dev.docent.core.LeaseLostException;
import dev.docent.core.OutcomeUnknownException;
import dev.docent.core.UnavailableException;
import dev.docent.harness.Actor;
import dev.docent.harness.Call;
import dev.docent.harness.Checkers;
import dev.docent.harness.Grant;
import dev.docent.harness.History;
import dev.docent.harness.Workload;
import dev.docent.harness.Workload.Script;
import dev.docent.shard.Shard;
import dev.docent.shard.ShardHandler;
import dev.docent.shard.ShardLookup;
import dev.docent.shard.ShardMember;
import dev.docent.shard.Shards;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/**
 * Members count up in their shards' checkpoints, and now and then restart or drain. Each shard is
 * judged as a mutex is, a count that repeats is a lost checkpoint, and in the end each shard must
 * have an owner.
 */
final class ShardWorkload implements Workload {
  private static final String PATH = "/shards";
  private static final int COUNT = 6;

  @Override
  public String name() {
    return "shard";
  }

  @Override
  public void define(Script script) {
    // By identity, since shards that are claimed together have one token.
    Map<Grant, Integer> shardOf = Collections.synchronizedMap(new IdentityHashMap<>());
    script
        .clients("member", 3, actor -> new Host(actor, shardOf).run())
        .lastly("auditor", ShardWorkload::awaitOwners)
        .check(Checkers.uniqueOutputs("checkpoint"), history -> judgeEachShard(history, shardOf));
  }

  private static List<String> judgeEachShard(History all, Map<Grant, Integer> shardOf) {
    List<String> breaches = new ArrayList<>();
    for (int number = 0; number < COUNT; number++) {
      Integer shard = number;
      var holdings = all.holdings().stream().filter(h -> shard.equals(shardOf.get(h.grant())));
      History its = new History(all.operations(), holdings.toList(), all.views(), all.healedAt());
      Stream.of(Checkers.mutualExclusion(), Checkers.risingTokens())
          .flatMap(checker -> checker.check(its).stream())
          .forEach(breach -> breaches.add("shard " + shard + ": " + breach));
    }
    return breaches;
  }

  private static void awaitOwners(Actor actor) throws InterruptedException {
    try (ShardLookup lookup = new Shards(Workloads.connect(actor), PATH).lookup()) {
      Stopwatch waiting = Stopwatch.createStarted();
      while (lookup.owners().size() < COUNT) {
        checkState(
            waiting.elapsed().toSeconds() < 20, "only these have an owner: %s", lookup.owners());
        actor.pause(Duration.ofMillis(50));
      }
    }
  }

  private static final class Host implements ShardHandler {
    private final Actor actor;
    private final Map<Grant, Integer> shardOf;
    private final List<Thread> holders = new CopyOnWriteArrayList<>();

    Host(Actor actor, Map<Grant, Integer> shardOf) {
      this.actor = actor;
      this.shardOf = shardOf;
    }

    void run() throws InterruptedException {
      Shards shards = new Shards(Workloads.connect(actor), PATH, COUNT);
      ShardMember member = join(shards);
      while (actor.running()) {
        for (Shard shard : member.shards()) {
          countUp(shard);
        }
        actor.pause(Duration.ofMillis(80));
        if (actor.random().nextInt(50) == 0) {
          if (actor.random().nextBoolean()) {
            member.drain(Duration.ofSeconds(1));
          }
          member.close();
          member = join(shards);
        }
      }
      for (Thread holder : holders) {
        holder.join();
      }
    }

    private ShardMember join(Shards shards) throws InterruptedException {
      while (true) {
        try {
          return shards.member(actor.name()).grace(Duration.ofMillis(300)).join(this);
        } catch (UnavailableException | OutcomeUnknownException e) {
          actor.pause(Duration.ofMillis(100));
        }
      }
    }

    private void countUp(Shard shard) throws InterruptedException {
      long next = shard.checkpoint().map(Longs::fromByteArray).orElse(0L) + 1;
      Call save = actor.begin("checkpoint");
      try {
        shard.saveCheckpoint(Longs.toByteArray(next));
        save.ok(next * COUNT + shard.number());
      } catch (LeaseLostException | UnavailableException e) {
        save.refused();
      } catch (OutcomeUnknownException e) {
        save.unknown();
      }
    }

    @Override
    public void onAssigned(Shard shard) {
      Thread holder = new Thread(() -> hold(shard), actor.name() + "-shard-" + shard.number());
      holder.setDaemon(true);
      holder.start();
      holders.add(holder);
    }

    @Override
    public Optional<byte[]> onRevoked(Shard shard) {
      return Optional.empty();
    }

    @Override
    public void onLost(Shard shard) {}

    private void hold(Shard shard) {
      Grant grant = Grant.exclusive(shard.token());
      shardOf.put(grant, shard.number());
      try {
        actor.hold(grant, () -> shard.isValid() && actor.running(), Duration.ofDays(1));
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
