package dev.docent.config;

import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/**
 * What a subscriber made of one write of a config.
 *
 * @param refusal why it did not apply it; null if it did
 */
record Verdict(Write write, @Nullable String refusal) {
  /** Of a subscriber that has yet to finish with any write, and so lags behind every one. */
  static final Verdict NONE_YET = new Verdict(new Write(-1, "none"), null);

  /**
   * @param stamp tells it from a write of the same version to a replaced or restored node
   */
  record Write(int version, String stamp) {
    static Write of(Stat stat) {
      return new Write(
          stat.getVersion(),
          Long.toHexString(stat.getCzxid()) + "-" + Long.toHexString(stat.getMtime()));
    }
  }
}
