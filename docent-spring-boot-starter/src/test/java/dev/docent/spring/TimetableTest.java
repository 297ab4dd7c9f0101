package dev.docent.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.scheduling.support.CronExpression;

class TimetableTest {
  @ParameterizedTest
  @CsvSource({
    "* * * * * *, 2027-01-04T12:00:00.500Z, 2027-01-04T12:00:00Z",
    "0 0 3 * * *, 2027-01-04T02:00:00Z, 2027-01-04T02:00:00Z",
    "0 0 3 * * *, 2027-01-04T01:59:59Z, 2027-01-03T02:00:00Z",
    "* * 3 * * *, 2027-07-04T12:00:00Z, 2027-07-04T01:59:59Z",
    "0 0 0 29 2 *, 2027-01-04T12:00:00Z, 2024-02-28T23:00:00Z",
    "0 0 0 30 2 *, 2027-01-04T12:00:00Z,"
  })
  void aTimerThatIsLateStillNamesItsInstant(String cron, Instant now, Instant due) {
    var berlin = new Timetable.Cron(CronExpression.parse(cron), ZoneId.of("Europe/Berlin"));

    assertThat(new Timetable(List.of(berlin)).dueAt(now)).isEqualTo(Optional.ofNullable(due));
  }
}
