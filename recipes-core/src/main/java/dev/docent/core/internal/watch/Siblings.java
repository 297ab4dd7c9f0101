package dev.docent.core.internal.watch;

import dev.docent.core.Node;
import dev.docent.core.internal.session.Wire;
import dev.docent.core.internal.watch.Walk.Read;
import dev.docent.core.recipe.Futures;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;

/**
 * The children of one node that wait to be read, several to a request. A lone read goes at once.
 *
 * <p>Nothing tells a node's size short of a request of its own. So batches start at one node, and
 * grow only while their replies stay small: siblings tend to be alike.
 */
final class Siblings {
  private static final int REPLY_BYTES = 128 << 10;
  private static final int GROWTH = 4;
  private static final int MAX_BATCH = 100;
  private static final int MAX_IN_FLIGHT = 4;

  /** The connection can read this much, should every node of a batch fill a packet after all. */
  private static final int WORST_REPLY_BYTES = 100 << 20;

  private final RecursiveWalk walk;
  private final Queue<Runnable> requests;
  private final Runnable onIdle;
  private final Queue<Read> unread = new ArrayDeque<>();
  private final int maxInFlight;
  private final int maxBatch;
  private int batchSize = 1;
  private long usualBytes;
  private int inFlight;
  private boolean queued;

  /**
   * @param requests where it waits for its turn to send
   */
  Siblings(RecursiveWalk walk, Queue<Runnable> requests, Runnable onIdle) {
    this.walk = walk;
    this.requests = requests;
    this.onIdle = onIdle;
    var kernel = walk.session.kernel();
    maxInFlight = kernel.platform().threshold(MAX_IN_FLIGHT);
    maxBatch =
        Math.min(MAX_BATCH, WORST_REPLY_BYTES / kernel.settings().zooKeeper().maxWriteBytes());
  }

  void add(Read read) {
    unread.add(read);
    carryOn();
  }

  private void carryOn() {
    if (!queued && unread.isEmpty() && inFlight == 0) {
      onIdle.run();
    } else if (!queued && !unread.isEmpty() && inFlight < maxInFlight) {
      queued = true;
      requests.add(this::send);
    }
  }

  private void send() {
    List<Read> batch = takeBatch();
    if (!batch.isEmpty()) {
      inFlight++;
      batch.forEach(Read::onSent);
      Futures.on(
          read(batch.stream().map(Read::path).toList()),
          found -> {
            onReply(found);
            for (int i = 0; i < batch.size(); i++) {
              walk.onData(batch.get(i), found.get(i));
            }
            endRequest();
          },
          error -> {
            // Each finds out for itself whether it was at fault, and outlasts a lost connection.
            batch.forEach(walk::sendAlone);
            endRequest();
          });
    }
    queued = false;
    carryOn();
  }

  private List<Read> takeBatch() {
    List<Read> batch = new ArrayList<>();
    long bytes = 0;
    while (!unread.isEmpty() && batch.size() < batchSize) {
      Node known = unread.element().slot.entry.node;
      long expected = Math.max(usualBytes, known == null ? 0 : known.stat().getDataLength());
      if (!batch.isEmpty() && bytes + expected > REPLY_BYTES) {
        break;
      }
      Read next = unread.remove();
      if (next.isWanted()) {
        batch.add(next);
        bytes += expected;
      }
    }
    return batch;
  }

  private CompletableFuture<List<Optional<Node>>> read(List<String> paths) {
    Wire wire = walk.session.wire();
    return paths.size() == 1
        ? wire.get(paths.get(0), false).thenApply(List::of)
        : wire.getAll(paths);
  }

  private void onReply(List<Optional<Node>> found) {
    long bytes = 0;
    for (Optional<Node> node : found) {
      if (node.isPresent()) {
        bytes += node.get().stat().getDataLength();
      }
    }
    usualBytes = Math.max(bytes / found.size(), usualBytes - usualBytes / 8);
    batchSize = Math.max(1, Math.min(maxBatch, GROWTH * found.size()));
  }

  private void endRequest() {
    inFlight--;
    carryOn();
    walk.advanceSoon();
  }
}
