package dev.docent.queue;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Longs;
import dev.docent.core.Node;
import java.time.Instant;
import java.util.Optional;

/**
 * What a node under {@code claims} holds. A consumer's claim has its name and a mark. A
 * <i>hold</i>, which keeps a strict queue waiting for a retry, has the due time and no space.
 */
final class ClaimData {
  private ClaimData() {}

  /** By the mark a consumer knows its claim after a lost reply. */
  static byte[] ofClaim(String consumer, long mark) {
    return (consumer + " " + Long.toHexString(mark)).getBytes(UTF_8);
  }

  static byte[] ofHold(Instant due) {
    return Long.toString(due.toEpochMilli()).getBytes(UTF_8);
  }

  static boolean isHold(Node node) {
    return !node.text().contains(" ");
  }

  static String consumerIn(Node claim) {
    return claim.text().substring(0, claim.text().lastIndexOf(' '));
  }

  /** Docent 0.1.0 leaves its holds empty. */
  static Optional<Instant> dueIn(Node hold) {
    return Optional.ofNullable(Longs.tryParse(hold.text())).map(Instant::ofEpochMilli);
  }
}
