package dev.docent.core.internal.session;

import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import dev.docent.core.recipe.Futures;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Lets the requests of many callers leave as a few, between {@link Wire} and the {@link Pipeline}.
 *
 * <p>Nothing waits while few requests are open. Beyond that, those that could share wait for an
 * answer, or a moment if none comes, and then leave with their neighbours, as a {@link SharedRead}
 * or a {@link SharedWrite}. One that cannot share takes all that wait along, so the order of
 * requests stays. Only one that {@linkplain Request#mayLag may lag} is passed, by writes that would
 * otherwise be parted by it.
 */
final class Crowd {
  /** One caller's request. By itself it can only leave alone. */
  static class Request<T> {
    final CompletableFuture<T> result = Futures.pending();

    /** Whether it is a read that need not come before later writes. */
    final boolean mayLag;

    private final Supplier<CompletableFuture<T>> alone;

    Request(Supplier<CompletableFuture<T>> alone, boolean mayLag) {
      this.alone = alone;
      this.mayLag = mayLag;
    }

    final void sendAlone() {
      Futures.relay(alone.get(), result);
    }
  }

  private static final int LEAST_SIZE = 8;

  /** About what an ensemble spends on a request. */
  private static final long NANOS_PER_REQUEST = 100_000;

  private static final int MAX_PENALTY = 4096;

  private final Session session;
  private final Pipeline pipeline;

  private final Deque<Request<?>> waiting = new ArrayDeque<>();
  private boolean releasing;
  private boolean releaseIsDue;
  private int usualSize;
  private int size;

  /** The callers in open shared reads, beyond one for each request. */
  private int passengers;

  /** While a shared write is open nothing follows it: its parts may have to be sent again. */
  private boolean blocked;

  /** How many writes go unshared after a shared one has failed, and how many are yet to. */
  private int penalty;

  private int unshared;

  Crowd(Session session, Pipeline pipeline) {
    this.session = session;
    this.pipeline = pipeline;
  }

  <T> CompletableFuture<T> send(Request<T> request) {
    boolean canShare = request instanceof SharedRead.Part<?>;
    if (request instanceof SharedWrite.Part) {
      unshared = Math.max(0, unshared - 1);
      canShare = unshared == 0;
    }
    boolean isInLine = releasing || !waiting.isEmpty() || blocked;
    int room = size() - pipeline.open() - passengers;
    if (session.isConnected() && (isInLine || (room <= 0 && canShare))) {
      waiting.add(request);
      if (!canShare && !request.mayLag) {
        release();
      } else if (!releaseIsDue) {
        releaseIsDue = true;
        session.kernel().loop().soon(this::onWaitedTooLong);
      }
      return request.result;
    }
    if (room == 1) {
      // The rest of what this task sends is one caller's burst, and waits for no answer.
      session.kernel().loop().execute(this::release);
    }
    return request.alone.get();
  }

  void onAnswered() {
    if (!waiting.isEmpty() && pipeline.open() < size()) {
      release();
    }
  }

  /** As {@link Pipeline#detach}, for its requests and then those that wait here. */
  Runnable detach() {
    Runnable failSent = pipeline.detach();
    List<Request<?>> unsent = List.copyOf(waiting);
    waiting.clear();
    return () -> {
      failSent.run();
      unsent.forEach(Request::sendAlone);
    };
  }

  /**
   * How many callers make a crowd. Far from the ensemble, waiting costs more, so it takes enough to
   * keep it busy for a round trip: one more would have queued there anyway.
   */
  private int size() {
    int busy = Math.max(LEAST_SIZE, Ints.saturatedCast(pipeline.distance() / NANOS_PER_REQUEST));
    if (busy != usualSize) {
      usualSize = busy;
      size = session.kernel().platform().threshold(busy);
    }
    return size;
  }

  private void onWaitedTooLong() {
    releaseIsDue = false;
    release();
  }

  private void release() {
    if (releasing) {
      return;
    }
    releasing = true;
    try {
      while (!waiting.isEmpty() && (!blocked || waiting.peek().mayLag)) {
        if (waiting.peek() instanceof SharedRead.Part<?>) {
          sendReads();
        } else if (waiting.peek() instanceof SharedWrite.Part && unshared == 0) {
          sendWrites();
        } else {
          waiting.remove().sendAlone();
        }
      }
    } finally {
      releasing = false;
    }
  }

  private void sendReads() {
    SharedRead shared = new SharedRead(session, pipeline);
    while (waiting.peek() instanceof SharedRead.Part<?> part
        && (!blocked || part.mayLag)
        && shared.admit(part)) {
      waiting.remove();
    }
    int others = shared.size() - 1;
    passengers += others;
    shared.send(() -> passengers -= others);
  }

  private void sendWrites() {
    SharedWrite shared = new SharedWrite(session, pipeline);
    List<Request<?>> passed = new ArrayList<>();
    while (!waiting.isEmpty()) {
      if (waiting.peek().mayLag) {
        passed.add(waiting.remove());
      } else if (waiting.peek() instanceof SharedWrite.Part part && shared.admit(part)) {
        waiting.remove();
      } else {
        break;
      }
    }
    Lists.reverse(passed).forEach(waiting::addFirst);
    // A few would hold up the others for a round trip, and gain less than that.
    if (shared.size() < Math.max(2, size())) {
      shared.sendApart();
      return;
    }
    blocked = true;
    shared.send(
        landed -> {
          penalty = landed ? penalty / 2 : Math.min(MAX_PENALTY, 2 * penalty + shared.size());
          unshared = landed ? 0 : penalty;
          blocked = false;
          release();
        });
  }
}
