package dev.docent.shard;

import static com.google.common.base.Preconditions.checkArgument;

import dev.docent.core.ConflictException;
import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Futures;
import java.util.Optional;

/** One shard's checkpoint node, as its owner knows it. The first save creates it. */
final class Checkpoint {
  private final String path;
  private volatile byte[] data;
  private boolean exists;

  Checkpoint(String path, Optional<Node> stored) {
    this.path = path;
    data = stored.map(Node::data).orElse(new byte[0]);
    exists = stored.isPresent();
  }

  static byte[] fromUser(byte[] data) {
    checkArgument(
        data.length <= Shard.MAX_CHECKPOINT_BYTES,
        "A checkpoint holds up to %s bytes, not %s. Keep the state elsewhere, and its position here.",
        Shard.MAX_CHECKPOINT_BYTES,
        data.length);
    return data.clone();
  }

  static Optional<byte[]> forUser(byte[] data) {
    return data.length == 0 ? Optional.empty() : Optional.of(data.clone());
  }

  /** Safe on any thread. */
  Optional<byte[]> value() {
    return forUser(data);
  }

  Transaction stepsToStore(byte[] next) {
    return exists
        ? new Transaction().set(path, next)
        : new Transaction().create(path, next, NodeOptions.persistent().withParents());
  }

  void onStored(byte[] next) {
    data = next;
    exists = true;
  }

  /** Whether a write failed for guessing wrongly that the node exists, which the next will not. */
  boolean learnsFrom(Throwable error) {
    if (Futures.cause(error) instanceof ConflictException conflict
        && conflict.path().equals(path)) {
      exists = conflict.reason() == ConflictException.Reason.NODE_EXISTS;
      return true;
    }
    return false;
  }
}
