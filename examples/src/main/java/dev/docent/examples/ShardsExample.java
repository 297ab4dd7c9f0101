package dev.docent.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.docent.core.DocentClient;
import dev.docent.shard.Shard;
import dev.docent.shard.ShardHandler;
import dev.docent.shard.ShardLookup;
import dev.docent.shard.ShardMember;
import dev.docent.shard.ShardOwner;
import dev.docent.shard.Shards;
import java.io.PrintStream;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;

/** One process consumes four partitions, a second takes half, and the first drains. */
final class ShardsExample implements Example {
  @Override
  public void run(String connectString, PrintStream out) throws InterruptedException {
    Consumers consumers = new Consumers(out);
    try (DocentClient client = DocentClient.connect(connectString)) {
      Shards shards = new Shards(client, "/shards/orders", 4);
      ShardHandler handler =
          new ShardHandler() {
            @Override
            public void onAssigned(Shard shard) {
              consumers.start(shard.number(), shard.checkpoint());
            }

            @Override
            public Optional<byte[]> onRevoked(Shard shard) {
              return Optional.of(consumers.stop(shard.number()));
            }

            @Override
            public void onLost(Shard shard) {
              consumers.stop(shard.number());
            }
          };
      ShardMember member = shards.member("host-1").address("10.0.0.1:8080").join(handler);

      consumers.awaitStarts(4);
      ShardMember second = shards.member("host-2").address("10.0.0.2:8080").join(handler);
      consumers.awaitStarts(2);
      member.drain();
      member.close();
      consumers.awaitStarts(2);
      route(shards, out);
      second.drain();
      second.close();
    }
  }

  private static void route(Shards shards, PrintStream out) throws InterruptedException {
    try (ShardLookup lookup = shards.lookup()) {
      Optional<ShardOwner> owner = lookup.ownerOfKey("customer-42");
      out.println("customer-42 is at " + owner.map(ShardOwner::address).orElse("nobody, for now"));
    }
  }

  /** Stands for a log's consumers. Each gets through ten records while it runs. */
  private static final class Consumers {
    private final PrintStream out;
    private final Map<Integer, Long> offsets = new ConcurrentHashMap<>();
    private final Semaphore starts = new Semaphore(0);

    Consumers(PrintStream out) {
      this.out = out;
    }

    void start(int partition, Optional<byte[]> checkpoint) {
      long offset = checkpoint.map(data -> Long.parseLong(new String(data, UTF_8))).orElse(0L);
      out.println("Partition " + partition + " starts at offset " + offset);
      offsets.put(partition, offset + 10);
      starts.release();
    }

    byte[] stop(int partition) {
      return String.valueOf(offsets.get(partition)).getBytes(UTF_8);
    }

    void awaitStarts(int count) throws InterruptedException {
      starts.acquire(count);
    }
  }
}
