package dev.docent.lock;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.primitives.Ints;
import dev.docent.core.ConflictException.Reason;
import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.RefusedException;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.Seen;
import dev.docent.core.recipe.ZPaths;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;

/** A semaphore's limit, which all its users read from one node. On the loop. */
final class Limit {
  static final String NAME = "limit-v1";

  private static final int UNKNOWN = 0;
  private static final NodeOptions OPTIONS = NodeOptions.persistent().withContainerParents();

  private final String semaphore;
  private final String path;
  private final boolean fixed;

  /** What a missing node is given. What was last seen belongs to a node that has gone. */
  private final int openedWith;

  /** What the semaphore was opened with until the tree has agreed, and then the latest seen. */
  private int known;

  private boolean agreed;

  private Limit(String semaphore, int openedWith, boolean fixed) {
    this.semaphore = ZPaths.checked(semaphore);
    this.path = ZPaths.child(semaphore, NAME);
    this.openedWith = openedWith;
    this.known = openedWith;
    this.fixed = fixed;
  }

  /** Stores the number on first use, or insists that the tree has it. It then follows resizes. */
  static Limit expecting(String semaphore, int permits) {
    return new Limit(semaphore, checked(permits), false);
  }

  static Limit asStored(String semaphore) {
    return new Limit(semaphore, UNKNOWN, false);
  }

  /** Never stored, so that a mutex leaves nothing in the tree. */
  static Limit alwaysOne(String semaphore) {
    return new Limit(semaphore, 1, true);
  }

  /** Safe on any thread. */
  static int checked(int permits) {
    checkArgument(permits >= 1, "A semaphore needs a limit of at least 1, not %s", permits);
    return permits;
  }

  String path() {
    return path;
  }

  /** Fails a request that could never be met, before it waits. Usually this sends nothing. */
  CompletableFuture<Void> admit(Scope s, int wanted) {
    return fixed || (agreed && wanted <= known)
        ? Futures.done()
        : readLatest(s, Query.data(path)).thenAccept(seen -> admitting(seen, wanted));
  }

  /** Reads a query that includes the limit, after storing that if it is missing. */
  CompletableFuture<Seen> readLatest(Scope s, Query query) {
    return s.read(query.latest())
        .thenCompose(
            seen ->
                isMissing(seen)
                    ? store(s).thenCompose(stored -> readLatest(s, query))
                    : completedFuture(seen));
  }

  boolean isMissing(Seen seen) {
    return !fixed && seen.node(path).isEmpty();
  }

  CompletableFuture<Void> store(Scope s) {
    if (openedWith == UNKNOWN) {
      throw new RefusedException(
          "%s has no stored limit. Open it with one, or call resize.".formatted(semaphore));
    }
    return s.ensure(path, encode(openedWith), OPTIONS);
  }

  /** The limit in a reading from which it is not {@linkplain #isMissing missing}. */
  int in(Seen seen) {
    seen.node(path).ifPresent(node -> adopt(numberIn(node).orElseThrow(() -> unreadable(node))));
    return known;
  }

  /** The same, unless so many permits could never be granted under it. */
  int admitting(Seen seen, int wanted) {
    if (wanted > in(seen)) {
      throw new RefusedException(
          "%s allows %d permits, so %d can never be granted at once. Ask for fewer, or resize it."
              .formatted(semaphore, known, wanted));
    }
    return known;
  }

  /** The limit as far as it can be told without storing or refusing anything. */
  int peek(Seen seen) {
    return storedIn(seen).orElse(openedWith == UNKNOWN ? Integer.MAX_VALUE : openedWith);
  }

  OptionalInt storedIn(Seen seen) {
    return seen.node(path).map(Limit::numberIn).orElseGet(OptionalInt::empty);
  }

  CompletableFuture<Void> resize(Scope s, int permits) {
    Transaction set = new Transaction().set(path, encode(permits));
    Transaction create = new Transaction().create(path, encode(permits), OPTIONS);
    return Futures.retry(
            () -> Futures.onConflict(s.commitOwn(set), Reason.NO_NODE, () -> s.commitOwn(create)),
            error -> Futures.isConflict(error, Reason.NODE_EXISTS))
        .thenAccept(
            committed -> {
              known = permits;
              agreed = true;
            });
  }

  private void adopt(int stored) {
    if (fixed && stored != known) {
      throw new RefusedException(
          "%s is a semaphore of %d permits, so it cannot serve as a mutex. Choose another path."
              .formatted(semaphore, stored));
    }
    if (!agreed && known != UNKNOWN && stored != known) {
      throw new RefusedException(
          "%s allows %d permits, but this semaphore was opened with %d. Open it with %d, or call resize(%d)."
              .formatted(semaphore, stored, known, stored, known));
    }
    known = stored;
    agreed = true;
  }

  private static OptionalInt numberIn(Node node) {
    Integer permits = Ints.tryParse(node.text().strip());
    return permits == null || permits < 1 ? OptionalInt.empty() : OptionalInt.of(permits);
  }

  private RefusedException unreadable(Node node) {
    return new RefusedException(
        "%s holds \"%.40s\", which is not a limit of 1 or more. Call resize to repair it."
            .formatted(path, node.text()));
  }

  private static byte[] encode(int permits) {
    return Integer.toString(permits).getBytes(UTF_8);
  }
}
