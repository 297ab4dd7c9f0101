package dev.docent.leader;

import com.google.common.collect.Comparators;
import java.time.Duration;

/** How long a candidate stays out of the race after a term, so that it cannot spin. */
final class Rest {
  private static final Duration SHORTEST = Duration.ofSeconds(1);
  private static final Duration LONGEST = Duration.ofSeconds(30);

  private Duration afterFailure = SHORTEST;

  Duration after(Term term) {
    if (!term.failed || term.length.compareTo(LONGEST) > 0) {
      afterFailure = SHORTEST;
    }
    if (term.failed) {
      return afterFailure();
    }
    boolean brief = term.endedByItsWork && term.length.compareTo(SHORTEST) < 0;
    return brief ? SHORTEST : Duration.ZERO;
  }

  Duration afterFailure() {
    Duration rest = afterFailure;
    afterFailure = Comparators.min(rest.multipliedBy(2), LONGEST);
    return rest;
  }
}
