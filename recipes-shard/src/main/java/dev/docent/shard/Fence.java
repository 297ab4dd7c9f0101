package dev.docent.shard;

import dev.docent.core.ConflictException;
import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.Transaction;
import java.util.Optional;

/**
 * One shard's empty node, whose version each release raises. A member's node outlasts its grants,
 * so a guard checks this too. The first claim creates it.
 */
final class Fence {
  private final String path;
  private final int version;
  private boolean exists;

  /** It was read while the shard was open to this member, so no release can come between. */
  Fence(String path, Optional<Node> stored) {
    this.path = path;
    version = stored.map(Node::version).orElse(0);
    exists = stored.isPresent();
  }

  Transaction stepsToClaim() {
    return exists
        ? new Transaction()
        : new Transaction().create(path, new byte[0], NodeOptions.persistent().withParents());
  }

  void onClaimed() {
    exists = true;
  }

  /** Safe on any thread. */
  Transaction guard() {
    return new Transaction().check(path, version);
  }

  Transaction stepsToRelease() {
    return exists ? new Transaction().set(path, new byte[0]) : new Transaction();
  }

  /** Whether a release failed because an operator deleted the node, which the next will not. */
  boolean learnsFrom(Throwable error) {
    boolean gone = error instanceof ConflictException conflict && conflict.path().equals(path);
    exists &= !gone;
    return gone;
  }
}
