package dev.docent.queue;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An item that the queue gave up on.
 *
 * @param id names it to {@link DeadLetters}; ids sort oldest first
 * @param data the item as its codec wrote it
 * @param attempts how often it was claimed
 * @param cause the last failure that a consumer reported
 * @param since when it was given up on, by the ensemble's clock
 */
public record DeadLetter(String id, byte[] data, int attempts, String cause, Instant since) {
  /** The data as UTF-8. */
  public String text() {
    return new String(data, UTF_8);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof DeadLetter letter && parts().equals(letter.parts());
  }

  @Override
  public int hashCode() {
    return parts().hashCode();
  }

  @Override
  public String toString() {
    return "Dead letter %s of %d bytes: %s".formatted(id, data.length, cause);
  }

  private List<Object> parts() {
    return List.of(id, ByteBuffer.wrap(data), attempts, cause, since);
  }
}
