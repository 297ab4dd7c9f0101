package dev.docent.shard;

import dev.docent.core.Lease;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * A member's {@link Lease} on one shard. Its token rises with every grant of that shard, even to
 * the same member.
 *
 * <p>Closing it gives the shard up with no further call to the handler. It is assigned again after
 * a pause, as if its start had failed.
 */
public interface Shard extends Lease {
  /** The most that a checkpoint may hold. Keep larger state elsewhere, and its position here. */
  int MAX_CHECKPOINT_BYTES = 4096;

  /** From 0 to the count less one. */
  int number();

  /** The checkpoint that came with this grant, or the last one saved under it. Answered locally. */
  Optional<byte[]> checkpoint();

  /**
   * Stores what the shard's next owner will start from. No bytes mean no checkpoint.
   *
   * <p><b>Guarantee:</b> it lands only while this lease stands, and in the order of the calls.
   *
   * <p><b>Cost:</b> one write, which wakes nobody.
   *
   * @throws dev.docent.core.LeaseLostException if the lease is lost or closed; nothing was written
   */
  void saveCheckpoint(byte[] checkpoint) throws InterruptedException;

  /** The async form of {@link #saveCheckpoint}. */
  CompletableFuture<Void> saveCheckpointAsync(byte[] checkpoint);
}
