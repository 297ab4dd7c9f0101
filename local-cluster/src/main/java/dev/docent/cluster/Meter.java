package dev.docent.cluster;

import java.util.EnumMap;
import java.util.Map;

/** The running counters behind {@link Traffic}. */
final class Meter {
  private final Map<OpKind, Long> requests = new EnumMap<>(OpKind.class);
  private long roundTripsBegun;
  private long roundTripsDone;
  private long notifications;
  private long bytes;

  /** Counts a request, and returns what to run when the client gets its reply. */
  Runnable onRequest(OpKind kind) {
    requests.merge(kind, 1L, Long::sum);
    long roundTrip = roundTripsDone + 1;
    roundTripsBegun = roundTrip;
    return () -> roundTripsDone = Math.max(roundTripsDone, roundTrip);
  }

  void onNotification() {
    notifications++;
  }

  void onBytes(int count) {
    bytes += count;
  }

  long bytes() {
    return bytes;
  }

  Traffic snapshot() {
    return new Traffic(requests, roundTripsBegun, notifications);
  }
}
