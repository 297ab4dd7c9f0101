package dev.docent.shard;

import java.time.Duration;
import java.util.SortedMap;

/** What a member joined with. */
record MemberOptions(
    String id,
    boolean idIsGenerated,
    String address,
    Profile profile,
    Duration handOverTimeout,
    int maxHandOvers) {

  /** The data of its node. */
  byte[] describe(boolean draining, SortedMap<Integer, Long> tokens) {
    return Presence.encode(address, profile, draining, tokens);
  }
}
