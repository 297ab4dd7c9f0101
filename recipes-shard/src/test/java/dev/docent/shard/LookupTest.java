package dev.docent.shard;

import static dev.docent.shard.Fleet.bytes;
import static dev.docent.shard.Fleet.checkpointOf;
import static dev.docent.shard.Fleet.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.cluster.Link;
import dev.docent.core.DocentClient;
import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;
import dev.docent.shard.Fleet.Worker;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Finding owners, and what is refused. */
class LookupTest {
  @EnsembleTest
  void anyoneFindsTheOwnerWithoutARequest(Ensemble ensemble) throws Exception {
    Fleet fleet = new Fleet(ensemble, 8);
    Worker a = fleet.join(fleet.shards.member("a").address("10.0.0.1:80"));
    fleet.awaitCounts(List.of(a), 8);
    Link link = ensemble.newLink();
    ShardLookup lookup = fleet.over(link).lookup();
    link.resetTraffic();

    Shard shard = a.member.shardFor("customer-42").orElseThrow();
    assertThat(lookup.ownerOfKey("customer-42"))
        .contains(new ShardOwner(shard.number(), "a", "10.0.0.1:80", shard.token()));
    assertThat(lookup.owners()).hasSize(8);
    assertThat(lookup.isStale()).isFalse();
    assertThat(link.traffic().requests()).isZero();
    assertThatThrownBy(() -> lookup.ownerOf(8)).hasMessageContaining("no shard 8");

    a.member.close();
    eventually().until(() -> lookup.ownerOf(shard.number()).isEmpty());
    assertThat(a.member.shardFor("customer-42")).isEmpty();
    link.refuse();
    eventually().until(lookup::isStale);
  }

  @EnsembleTest
  void wrongInputIsRefusedByNameAndWritesNothing(Ensemble ensemble) throws Exception {
    Fleet fleet = new Fleet(ensemble, 4);
    Shards shards = fleet.shards;
    DocentClient client = fleet.connect(ensemble.newLink());

    assertThatThrownBy(() -> new Shards(client, "/s", 0)).hasMessageContaining("from 1 to 26");
    assertThatThrownBy(() -> new Shards(client, "/s", 100_000)).hasMessageContaining("not 100000");
    assertThatThrownBy(() -> shards.resize(-1)).hasMessageContaining("count of shards");
    assertThatThrownBy(() -> shards.member("a/b")).hasMessageContaining("id must have no slash");
    assertThatThrownBy(() -> shards.member(" ")).hasMessageContaining("id must be one line");
    assertThatThrownBy(() -> shards.member("..")).hasMessageContaining("node's name");
    assertThatThrownBy(() -> shards.member().weight(0)).hasMessageContaining("weight must be");
    assertThatThrownBy(() -> shards.member().zone("a\nb")).hasMessageContaining("zone must be");
    assertThatThrownBy(() -> shards.member().grace(Duration.ofSeconds(1)))
        .hasMessageContaining("generated id");
    assertThatThrownBy(() -> new Shards(client, "/s").lookup())
        .hasMessageContaining("no shards at /s");
    assertThat(client.nodes().children("/")).doesNotContain("s", "shards");

    assertThatThrownBy(() -> shards.setWeights(Map.of(4, 2))).hasMessageContaining("shard 4");
    client.nodes().set("/shards/fleet", bytes("docent-shards 2"));
    assertThatThrownBy(() -> fleet.join("a")).hasMessageContaining("upgrade Docent");
  }

  @EnsembleTest
  void aFleetWithNoMembersShrinksAtOnce(Ensemble ensemble) throws Exception {
    Fleet fleet = new Fleet(ensemble, 4);
    fleet.shards.setWeights(Map.of(3, 2));

    fleet.shards.resize(2);

    assertThat(fleet.over(ensemble.newLink()).lookup().count()).isEqualTo(2);
  }

  @Test
  void aHigherCountMovesKeysOnlyToNewShards() {
    for (int key = 0; key < 1000; key++) {
      int grown = Shards.shardOf("key-" + key, 20);
      assertThat(grown >= 16 || grown == Shards.shardOf("key-" + key, 16)).isTrue();
    }
  }

  @Test
  void keysKeepTheirShardsFromVersionToVersion() {
    assertThat(Stream.of("", "customer-42", "größe").map(key -> Shards.shardOf(key, 1000)))
        .containsExactly(0, 375, 331);
  }

  @Test
  void theLargestMemberNodeFitsAPacketWithItsCheckpoints() {
    int packet = 1 << 20;
    SortedMap<Integer, Long> tokens = new TreeMap<>();
    IntStream.range(0, packet / 40).forEach(shard -> tokens.put(shard, Long.MAX_VALUE - shard));

    byte[] data = Presence.encode("", new Profile(1, "", Duration.ZERO), false, tokens);

    assertThat(data.length + packet / 8 + 2 * Shard.MAX_CHECKPOINT_BYTES).isLessThan(packet - 8192);
  }

  @Test
  void aFakeShardKeepsCheckpointsUntilItIsLost() {
    FakeShard shard = new FakeShard(3, 7);
    shard.saveCheckpoint(bytes("1"));
    assertThatThrownBy(() -> shard.saveCheckpoint(new byte[4097])).hasMessageContaining("4096");

    shard.lose();

    assertThat(shard.saveCheckpointAsync(bytes("2"))).isCompletedExceptionally();
    assertThat(checkpointOf(shard)).isEqualTo("1");
  }
}
