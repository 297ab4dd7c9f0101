package dev.docent.core.internal.session;

/**
 * How much a session may have in flight, so that its own traffic does not hold up its heartbeats.
 * The window doubles each round trip while requests wait for it, and halves with each reply that
 * was queued somewhere for too long. Judging by delay covers a narrow link in either direction, and
 * a busy server.
 */
final class Window {
  private static final long INITIAL_BYTES = 256 << 10;
  private static final long MAX_BYTES = 4 << 20;

  private long size = INITIAL_BYTES;
  private long inFlight;
  private long roundTrip;
  private long fastest;
  private long latest;

  boolean hasRoom() {
    return inFlight < size;
  }

  boolean isEmpty() {
    return inFlight == 0;
  }

  /** The nanoseconds that the latest request took that had nothing ahead of it. */
  long roundTrip() {
    return roundTrip;
  }

  /** The nanoseconds that the fastest request took; 0 while requests mostly spend them queueing. */
  long distance() {
    return latest > 2 * fastest ? 0 : fastest;
  }

  void onSent(long bytes) {
    inFlight += bytes;
  }

  /**
   * @param alone whether nothing was in flight when it left
   * @param allowedDelay how much longer than a lone request it may have taken
   */
  void onAnswered(long bytes, long took, boolean alone, long allowedDelay) {
    boolean wasFull = !hasRoom();
    inFlight -= bytes;
    latest = took;
    fastest = fastest == 0 ? took : Math.min(fastest, took);
    if (alone) {
      roundTrip = took;
    }
    if (took > roundTrip + allowedDelay) {
      size = Math.max(1, size / 2);
    } else if (wasFull || size < INITIAL_BYTES) {
      size = Math.min(MAX_BYTES, size + bytes);
    }
  }

  void onDisconnected() {
    inFlight = 0;
    fastest = 0;
  }
}
