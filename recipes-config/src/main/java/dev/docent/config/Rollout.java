package dev.docent.config;

import java.util.List;

/**
 * How far a version of a {@link Config} has got among the subscribers that {@linkplain
 * Config#reporting() report} and have a session.
 *
 * @param reports in the order of the subscribers' names
 */
public record Rollout(int version, Outcome outcome, List<Report> reports) {
  /** What the reports add up to. */
  public enum Outcome {
    /** Every subscriber has applied it, and there are as many as were expected. */
    APPLIED,
    /** At least one has refused it. */
    REFUSED,
    /** Nobody has refused it, but some lag, or too few report. */
    PENDING,
    /** It is not the version in force, so there are no reports on it. */
    REPLACED
  }

  /** Where one subscriber stands. */
  public enum State {
    APPLIED,
    REFUSED,
    /** Its latest report is on another version. */
    LAGGING
  }

  /**
   * One subscriber's latest report.
   *
   * @param version the one that it reported on; -1 while it has yet to finish with its first
   * @param reason empty unless its state is {@code REFUSED}
   */
  public record Report(String subscriber, State state, int version, String reason) {}

  public Rollout {
    reports = List.copyOf(reports);
  }

  public List<Report> reports(State state) {
    return reports.stream().filter(report -> report.state == state).toList();
  }
}
