package dev.docent.shard;

import static com.google.common.base.Preconditions.checkArgument;

import java.time.Duration;

/**
 * What decides a member's share. Its plan has a copy, which outlasts it.
 *
 * @param zone empty for none
 */
record Profile(int weight, String zone, Duration grace) {
  static final Duration LONGEST_GRACE = Duration.ofDays(1);

  Profile {
    Spec.checkedWeight("A member's", weight);
    checkArgument(
        !grace.isNegative() && grace.compareTo(LONGEST_GRACE) <= 0,
        "The grace period must be from zero to a day, not %s",
        grace);
  }

  static Profile of(Lines lines) {
    return new Profile(
        lines.number("weight"), lines.text("zone"), Duration.ofMillis(lines.number("grace")));
  }

  String encode() {
    return Lines.line("weight", weight)
        + Lines.line("zone", zone)
        + Lines.line("grace", grace.toMillis());
  }
}
