package dev.docent.sync;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A transaction as a participant sees it. */
public final class Proposal {
  private final String id;
  private final List<String> participants;
  private final byte[] payload;

  /** The coordinator makes the real ones. This is for a unit test of a handler. */
  public Proposal(String id, List<String> participants, byte[] payload) {
    this.id = id;
    this.participants = List.copyOf(participants);
    this.payload = payload.clone();
  }

  /** Unique to the transaction, and the same after a restart: the key for what you prepare. */
  public String id() {
    return id;
  }

  /** The names of all who take part, sorted. */
  public List<String> participants() {
    return participants;
  }

  /** A copy of what the coordinator proposed. */
  public byte[] payload() {
    return payload.clone();
  }

  /** The payload as UTF-8. */
  public String text() {
    return new String(payload, UTF_8);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Proposal that
        && id.equals(that.id)
        && participants.equals(that.participants)
        && Arrays.equals(payload, that.payload);
  }

  @Override
  public int hashCode() {
    return id.hashCode();
  }

  @Override
  public String toString() {
    return "Transaction " + id + " of " + participants;
  }
}
