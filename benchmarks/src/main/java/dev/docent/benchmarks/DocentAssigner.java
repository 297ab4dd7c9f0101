package dev.docent.benchmarks;

import static org.awaitility.Awaitility.await;

import dev.docent.benchmarks.ShardRows.Outcome;
import dev.docent.benchmarks.ShardRows.Size;
import dev.docent.benchmarks.ShardRows.Step;
import dev.docent.core.DocentClient;
import dev.docent.core.recipe.Futures;
import dev.docent.shard.Shard;
import dev.docent.shard.ShardHandler;
import dev.docent.shard.ShardMember;
import dev.docent.shard.Shards;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Docent's side of the shard rows. A start makes a new tree, and all members join at once. */
final class DocentAssigner implements ShardRows.Assigner {
  private final Fleet servers;
  private final Size size;
  private final String path;
  private final List<DocentClient> clients;
  private final List<ShardMember> members = new ArrayList<>();
  private final int[] running;
  private int moves;
  private long lastCall;

  DocentAssigner(Stage stage, Size size) {
    this.size = size;
    servers = stage.fleet();
    path = stage.path() + "-shards";
    clients = IntStream.rangeClosed(0, size.members()).mapToObj(stage::docent).toList();
    running = new int[size.members() + 1];
  }

  @Override
  public Outcome take(Step step) throws InterruptedException {
    synchronized (this) {
      moves = 0;
    }
    long began = System.nanoTime();
    switch (step) {
      case START ->
          members.addAll(
              Futures.all(IntStream.range(0, size.members()).mapToObj(this::join).toList()).join());
      case JOIN -> members.add(join(size.members()).join());
      case DRAIN -> members.get(size.members()).drain();
      case CLEAR -> close();
    }
    int serving = step == Step.CLEAR ? 0 : size.members() + (step == Step.JOIN ? 1 : 0);
    await()
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(20))
        .atMost(Duration.ofMinutes(5))
        .until(() -> isEvenOver(serving));
    if (step == Step.DRAIN) {
      members.remove(size.members()).close();
    }
    synchronized (this) {
      return new Outcome(lastCall - began, moves);
    }
  }

  @Override
  public void close() {
    Clients.closeAll(members);
    members.clear();
    servers.deleteSubtree(path);
  }

  private synchronized boolean isEvenOver(int serving) {
    IntSummaryStatistics counts = Arrays.stream(running, 0, serving).summaryStatistics();
    return serving == 0
        || (counts.getSum() == size.shards() && counts.getMax() - counts.getMin() <= 1);
  }

  private synchronized void onChange(int member, int change) {
    running[member] += change;
    moves += Math.max(0, change);
    lastCall = System.nanoTime();
  }

  private CompletableFuture<ShardMember> join(int member) {
    return new Shards(clients.get(member), path, size.shards())
        .member("member-" + member)
        .joinAsync(
            new ShardHandler() {
              @Override
              public void onAssigned(Shard shard) {
                onChange(member, 1);
              }

              @Override
              public Optional<byte[]> onRevoked(Shard shard) {
                onChange(member, -1);
                return Optional.empty();
              }

              @Override
              public void onLost(Shard shard) {
                onChange(member, -1);
              }
            });
  }
}
