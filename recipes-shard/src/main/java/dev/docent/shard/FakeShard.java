package dev.docent.shard;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.docent.core.FakeLease;
import dev.docent.core.LeaseLostException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A {@link Shard} for a handler's unit test. It needs no client. */
public final class FakeShard extends FakeLease implements Shard {
  private final int number;
  private volatile byte[] checkpoint = {};

  /** It has no checkpoint until the test saves one. */
  public FakeShard(int number, long token) {
    super(token);
    this.number = number;
  }

  @Override
  public int number() {
    return number;
  }

  @Override
  public Optional<byte[]> checkpoint() {
    return Checkpoint.forUser(checkpoint);
  }

  @Override
  public void saveCheckpoint(byte[] checkpoint) {
    byte[] copy = Checkpoint.fromUser(checkpoint);
    if (!isValid()) {
      throw new LeaseLostException("The lease on shard " + number + " no longer stands.");
    }
    this.checkpoint = copy;
  }

  @Override
  public CompletableFuture<Void> saveCheckpointAsync(byte[] checkpoint) {
    try {
      saveCheckpoint(checkpoint);
      return completedFuture(null);
    } catch (LeaseLostException e) {
      return failedFuture(e);
    }
  }
}
