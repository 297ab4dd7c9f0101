package dev.docent.spring;

import dev.docent.core.Lease;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.time.Instant;
import org.springframework.scheduling.annotation.Scheduled;

/**
 * Has a {@link Scheduled} method run on one instance of the application each time, not on all.
 *
 * <p><b>Guarantee:</b> runs do not overlap while the lease stands, however long they take, and the
 * method is interrupted if it is lost. With a cron expression, each firing is recorded by its
 * scheduled instant, so clocks that disagree cannot repeat one. With a fixed rate or delay, one
 * instance keeps the job until it stops.
 *
 * <p>The method returns {@code void}. It may take its {@link Lease}, and a cron job also the {@link
 * Instant} for which it was scheduled. The lease ends when the method returns, and closing it does
 * nothing. Calling the method yourself takes no lease.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface OncePerFleet {
  /** The job's name, and that of its node. It may hold placeholders. */
  String value();

  /**
   * Records a firing after the run instead of before, so that if the run throws or its instance
   * dies, another runs it again. It implies {@link #catchUp()}. For cron jobs only.
   */
  boolean atLeastOnce() default false;

  /**
   * Runs the latest firing however late: after an outage, a long run, or the whole fleet's being
   * down. Otherwise a firing waits a minute at most for the ensemble or an earlier run. For cron
   * jobs only.
   */
  boolean catchUp() default false;
}
