package com.example;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.docent.cluster.testing.TestingServer;
import dev.docent.core.DocentClient;
import dev.docent.shard.Shard;
import dev.docent.shard.ShardHandler;
import dev.docent.shard.ShardMember;
import dev.docent.shard.Shards;
import dev.docent.simulation.SimulatedClient;
import dev.docent.simulation.Simulation;
import dev.docent.simulation.SimulationTest;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;

class ShardsTest {
  private final BlockingQueue<Shard> granted = new LinkedBlockingQueue<>();
  private final ShardHandler handler =
      new ShardHandler() {
        @Override
        public void onAssigned(Shard shard) {
          granted.add(shard);
        }

        @Override
        public Optional<byte[]> onRevoked(Shard shard) {
          return Optional.of("offset 7".getBytes(UTF_8));
        }

        @Override
        public void onLost(Shard shard) {}
      };

  @Test
  void aDrainHandsTheCheckpointOver() throws Exception {
    try (TestingServer server = new TestingServer();
        DocentClient client = DocentClient.connect(server.getConnectString())) {
      Shards shards = new Shards(client, "/shards", 1);
      ShardMember leaver = shards.member("a").join(handler);
      Shard before = granted.poll(30, SECONDS);
      shards.member("b").join(handler);

      leaver.drain();

      Shard after = granted.poll(30, SECONDS);
      assertEquals("offset 7", new String(after.checkpoint().orElseThrow(), UTF_8));
      assertTrue(after.token() > before.token());
      assertFalse(before.isValid());
    }
  }

  @SimulationTest(seeds = 10)
  void aShardNeverHasTwoOwners(Simulation sim) {
    sim.always("one owner", () -> granted.stream().filter(Shard::isValid).count() <= 1);
    for (SimulatedClient client : sim.clients()) {
      new Shards(client.docent(), "/shards", 1).member().joinAsync(handler);
    }
    sim.runFor(Duration.ofSeconds(30));
    sim.stopFaults();

    new Shards(sim.newClient().docent(), "/shards", 1).member().joinAsync(handler);
    sim.runUntil("it has an owner", () -> granted.stream().anyMatch(Shard::isValid));
  }
}
