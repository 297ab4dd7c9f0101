package dev.docent.queue;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * An item that is not yet acknowledged, as an operator sees it.
 *
 * @param id names it to {@link QueuedItems} until it is put off, requeued or released from a delay;
 *     ids sort in the order of delivery
 * @param data the item as its codec wrote it
 * @param attempts how often it was handed out, the present claim included
 * @param since when it was put, or last put off or requeued, by the ensemble's clock
 * @param due the end of its delay, if it was given one
 */
public record QueuedItem(
    String id,
    State state,
    byte[] data,
    OptionalInt priority,
    int attempts,
    Optional<String> lastFailure,
    Instant since,
    Optional<Instant> due,
    Optional<Holder> holder) {
  /** What stands between an item and a take. */
  public enum State {
    /** Only the items ahead of it. */
    READY,
    /** A consumer has claimed it. */
    HELD,
    /** It waits for a retry, or for its due time. */
    DELAYED
  }

  /**
   * The consumer that has claimed an item.
   *
   * @param name its client's
   */
  public record Holder(String name, long sessionId, Instant since) {}

  /** The data as UTF-8. */
  public String text() {
    return new String(data, UTF_8);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof QueuedItem item && parts().equals(item.parts());
  }

  @Override
  public int hashCode() {
    return parts().hashCode();
  }

  @Override
  public String toString() {
    return "%s item %s of %d bytes, after %d attempts".formatted(state, id, data.length, attempts);
  }

  private List<Object> parts() {
    return List.of(
        id, state, ByteBuffer.wrap(data), priority, attempts, lastFailure, since, due, holder);
  }
}
