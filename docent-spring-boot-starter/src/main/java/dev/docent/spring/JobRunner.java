package dev.docent.spring;

/** One instance's part in a {@link OncePerFleet} job. */
interface JobRunner {
  /** What Spring's scheduler calls on every instance, each time that the method is due. */
  void fire();

  /** Gives up what it holds or waits for. A run that is under way finishes under its lease. */
  void standDown();
}
