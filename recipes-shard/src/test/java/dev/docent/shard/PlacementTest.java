package dev.docent.shard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.docent.shard.Placement.Seat;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Properties of the pure function, each over random fleets. A failure names its seed. */
class PlacementTest {
  private static final class Case {
    final SplittableRandom random;
    final List<Seat> seats = new ArrayList<>();
    int[] weights;
    int made;

    Case(long seed) {
      random = new SplittableRandom(seed);
      setCount(1 + random.nextInt(random.nextBoolean() ? 12 : 120));
    }

    void setCount(int count) {
      weights = IntStream.range(0, count).map(shard -> 1).toArray();
    }

    Seat add(int weight, String zone) {
      String id = random.nextInt(100) + "-" + made++;
      seats.add(new Seat(id, weight, zone, true, new BitSet(), new BitSet()));
      return seats.get(seats.size() - 1);
    }

    /** Members join and leave, so that the start is not one that a first placement would make. */
    Case grow(int maxWeight, int zones) {
      for (int step = random.nextInt(1, 12); step > 0; step--) {
        add(random.nextInt(maxWeight) + 1, zones == 0 ? "" : "z" + random.nextInt(zones));
        if (seats.size() > 1 && random.nextInt(4) == 0) {
          seats.remove(random.nextInt(seats.size()));
        }
        place();
      }
      return this;
    }

    /** Returns how many shards got a new member. */
    int place() {
      Map<String, BitSet> targets = Placement.of(weights, seats);
      assertThat(targets.values().stream().flatMapToInt(BitSet::stream).sorted().toArray())
          .as("each shard has one member")
          .isEqualTo(IntStream.range(0, weights.length).toArray());
      int moves = 0;
      for (Seat seat : seats) {
        moves += (int) targets.get(seat.id()).stream().filter(s -> !seat.had().get(s)).count();
      }
      seats.replaceAll(s -> with(s, s.present(), targets.get(s.id())));
      return moves;
    }

    double quota(Seat seat) {
      long zones = seats.stream().map(Seat::zone).distinct().count();
      int ofZone =
          seats.stream().filter(s -> s.zone().equals(seat.zone())).mapToInt(Seat::weight).sum();
      return (double) IntStream.of(weights).sum() * seat.weight() / (zones * ofZone);
    }

    int load(Seat seat) {
      return seat.had().stream().map(shard -> weights[shard]).sum();
    }

    /** The fewest moves to any allowed counts, by trying every rounding of the quotas. */
    int fewestMoves() {
      int fewest = Integer.MAX_VALUE;
      for (int up = 0; up < 1 << seats.size(); up++) {
        Map<String, Integer> byZone = new HashMap<>();
        int moves = 0;
        for (int i = 0; i < seats.size(); i++) {
          Seat seat = seats.get(i);
          int count = (int) ((up >> i & 1) == 1 ? Math.ceil(quota(seat)) : Math.floor(quota(seat)));
          byZone.merge(seat.zone(), count, Integer::sum);
          moves += Math.max(0, count - seat.had().cardinality());
        }
        var zones = byZone.values().stream().mapToInt(n -> n).summaryStatistics();
        if (zones.getSum() == weights.length && zones.getMax() - zones.getMin() <= 1) {
          fewest = Math.min(fewest, moves);
        }
      }
      return fewest;
    }
  }

  @Test
  void anNthMemberTakesItsFloorAndNothingElseMoves() {
    forAll(
        c -> {
          c.grow(1, 0).add(1, "");
          assertThat(c.place()).isEqualTo(c.weights.length / c.seats.size());
          var counts = c.seats.stream().mapToInt(c::load).summaryStatistics();
          assertThat(counts.getMax() - counts.getMin()).isLessThanOrEqualTo(1);
        });
  }

  @Test
  void aLeaveMovesOnlyTheLeaversShards() {
    forAll(
        c -> {
          c.grow(1, 0).add(1, "");
          c.place();
          Seat leaver = c.seats.remove(c.random.nextInt(c.seats.size()));
          assertThat(c.place()).isEqualTo(leaver.had().cardinality());
        });
  }

  @Test
  void withWeightsAndZonesSharesAreWithinOneAndMovesAreTheFewestPossible() {
    forAll(
        c -> {
          int zones = c.random.nextInt(4);
          c.grow(5, zones).add(3, zones == 0 ? "" : "z" + c.random.nextInt(zones + 1));
          c.setCount(c.weights.length + c.random.nextInt(3));
          int fewest = c.fewestMoves();
          assertThat(c.place()).isEqualTo(fewest);
          c.seats.forEach(seat -> assertThat(Math.abs(c.load(seat) - c.quota(seat))).isLessThan(1));
          assertThat(c.fewestMoves()).as("the zones are even").isZero();
        });
  }

  @Test
  void heavyShardsAreWithinTheHeaviestOfTheQuota() {
    forAll(
        c -> {
          int heaviest = c.random.nextInt(2, 30);
          c.grow(3, c.random.nextInt(3));
          Arrays.setAll(c.weights, shard -> 1 + c.random.nextInt(heaviest));
          c.place();
          c.seats.forEach(s -> assertThat(Math.abs(c.load(s) - c.quota(s))).isLessThan(heaviest));
          assertThat(c.place()).isZero();
        });
  }

  @Test
  void aShardTooHeavyToMoveDoesNotKeepTheRestFromSpreading() {
    Case c = new Case(0);
    c.setCount(100);
    c.weights[7] = 100;
    for (int members = 0; members < 4; members++) {
      c.add(1, "");
      c.place();
    }

    assertThat(c.seats.stream().map(c::load).sorted().limit(3))
        .allMatch(load -> Math.abs(load - 33) <= 1);
  }

  @Test
  void aMemberThatLeavesBeforeItsShardsReachedItMovesNone() {
    forAll(
        c -> {
          List<Seat> before = List.copyOf(c.grow(1, 0).seats);
          c.add(1, "");
          c.place();
          List<Seat> stillHolding = new ArrayList<>();
          for (int i = 0; i < before.size(); i++) {
            Seat seat = c.seats.get(i);
            stillHolding.add(
                new Seat(seat.id(), seat.weight(), "", true, seat.had(), before.get(i).held()));
          }

          Map<String, BitSet> targets = Placement.of(c.weights, stillHolding);

          before.forEach(seat -> assertThat(targets.get(seat.id())).isEqualTo(seat.held()));
        });
  }

  @Test
  void aSecondPlacementMovesNothingInWhateverOrderItIsGivenTheMembers() {
    forAll(
        c -> {
          c.grow(4, c.random.nextInt(3));
          Collections.reverse(c.seats);
          assertThat(c.place()).isZero();
        });
  }

  @Test
  void anAbsentMemberKeepsItsShardsAndGainsNone() {
    forAll(
        c -> {
          int zones = c.random.nextInt(3);
          c.grow(3, zones);
          c.add(1, zones == 0 ? "" : "z0");
          c.add(2, zones == 0 ? "" : "z1");
          c.place();
          Seat absent = with(c.seats.get(0), false, c.seats.get(0).had());
          c.seats.set(0, absent);
          assertThat(c.place()).isZero();

          c.seats.remove(1);
          c.place();
          assertThat(c.seats.get(0).had().stream()).allMatch(absent.had()::get);
          assertThat(c.place()).isZero();
        });
  }

  @Test
  void zonesCountOnlyOnceEveryMemberHasOne() {
    Case c = new Case(0);
    c.setCount(12);
    Stream.of("", "", "", "east").forEach(zone -> c.add(1, zone));
    c.place();

    assertThat(c.seats).allMatch(seat -> c.load(seat) == 3);
  }

  @Test
  void shardsThatHaveNotStartedAreTheFirstToMove() {
    BitSet all = BitSet.valueOf(new long[] {0b1111});
    BitSet started = BitSet.valueOf(new long[] {0b1010});
    Seat old = new Seat("old", 1, "", true, all, started);
    Seat fresh = new Seat("new", 1, "", true, new BitSet(), new BitSet());

    assertThat(Placement.of(new int[] {1, 1, 1, 1}, List.of(old, fresh)))
        .containsEntry("old", started);
  }

  private static Seat with(Seat seat, boolean present, BitSet shards) {
    return new Seat(seat.id(), seat.weight(), seat.zone(), present, shards, shards);
  }

  private static void forAll(Consumer<Case> property) {
    for (long seed = 0; seed < Long.getLong("placement.seeds", 300); seed++) {
      try {
        property.accept(new Case(seed));
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("Seed " + seed + ": " + e, e);
      }
    }
  }
}
