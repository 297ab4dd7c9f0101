package dev.docent.shard;

/**
 * Who held a shard when it was looked up.
 *
 * @param address what the member joined with; empty if it gave none
 * @param token that of the member's {@link Shard}
 */
public record ShardOwner(int shard, String memberId, String address, long token) {}
