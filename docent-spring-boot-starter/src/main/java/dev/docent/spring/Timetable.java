package dev.docent.spring;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.scheduling.support.CronExpression;

/** The instants that a method's cron expressions name. */
record Timetable(List<Timetable.Cron> crons) {
  /** One expression, in its time zone. */
  record Cron(CronExpression expression, ZoneId zone) {}

  /** Leap days can be eight years apart. */
  private static final Duration FURTHEST_BACK = Duration.ofDays(20 * 366);

  /** The latest instant that has come. */
  Optional<Instant> dueAt(Instant now) {
    return crons.stream()
        .flatMap(cron -> latest(cron, now).stream())
        .max(Comparator.naturalOrder());
  }

  /** The first instant that has yet to come. */
  Optional<Instant> after(Instant now) {
    return crons.stream()
        .flatMap(cron -> Stream.ofNullable(cron.expression.next(now.atZone(cron.zone))))
        .map(ZonedDateTime::toInstant)
        .min(Comparator.naturalOrder());
  }

  /** An expression can only look forward, so this starts ever further back. */
  private static Optional<Instant> latest(Cron cron, Instant limit) {
    Instant found = null;
    for (Duration back = Duration.ofSeconds(1);
        found == null && back.compareTo(FURTHEST_BACK) < 0;
        back = back.multipliedBy(2)) {
      ZonedDateTime next = cron.expression.next(limit.minus(back).atZone(cron.zone));
      while (next != null && !next.toInstant().isAfter(limit)) {
        found = next.toInstant();
        next = cron.expression.next(next);
      }
    }
    return Optional.ofNullable(found);
  }
}
