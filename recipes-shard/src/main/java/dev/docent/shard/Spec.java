package dev.docent.shard;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.docent.core.Node;
import java.util.Arrays;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * What a fleet's members share.
 *
 * @param count what keys are spread over
 * @param served how many shards are to have an owner: fewer than the count while it shrinks
 * @param weights of the shards that do not weigh 1
 */
record Spec(int count, int served, SortedMap<Integer, Integer> weights) {
  private static final String FORMAT = "docent-shards 1";
  private static final int MAX_WEIGHT = 10_000;

  Spec {
    checkArgument(
        served >= 1 && served <= count && count <= Lines.MAX_SHARDS, "the count is out of range");
    weights.values().forEach(weight -> checkedWeight("A shard's", weight));
  }

  static Spec of(int count) {
    return new Spec(count, count, new TreeMap<>());
  }

  static Spec of(Node node) {
    return Lines.read(
        node,
        FORMAT,
        lines ->
            new Spec(
                lines.number("count"),
                lines.number("served"),
                lines.byShard("weight", Integer::valueOf)));
  }

  static boolean isInAnyVersion(Node node) {
    return Lines.isInAnyVersion(node, FORMAT);
  }

  static int checkedWeight(String whose, int weight) {
    checkArgument(
        weight >= 1 && weight <= MAX_WEIGHT,
        "%s weight must be from 1 to %s, not %s",
        whose,
        MAX_WEIGHT,
        weight);
    return weight;
  }

  byte[] encode() {
    String counts = Lines.line("count", count) + Lines.line("served", served);
    return (FORMAT + counts + Lines.grouped("weight", weights)).getBytes(UTF_8);
  }

  /** Growing takes one step. Shrinking takes a second, {@link #shrunk()}. */
  Spec resizedTo(int wanted) {
    return new Spec(Math.max(count, wanted), wanted, weights);
  }

  boolean isShrinking() {
    return served < count;
  }

  Spec shrunk() {
    return new Spec(served, served, weights.headMap(served));
  }

  int[] weightOfEachServed() {
    int[] each = new int[served];
    Arrays.fill(each, 1);
    weights.headMap(served).forEach((shard, weight) -> each[shard] = weight);
    return each;
  }
}
