package dev.docent.spring;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.availability.AvailabilityChangeEvent;
import org.springframework.boot.availability.ReadinessState;
import org.springframework.cloud.endpoint.event.RefreshEvent;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;

/** Publishes one {@link RefreshEvent} for each burst of changes to the imported config. */
final class ConfigRefresher
    implements SmartLifecycle, ApplicationListener<AvailabilityChangeEvent<ReadinessState>> {
  private static final Logger LOG = LoggerFactory.getLogger(ConfigRefresher.class);

  /** A tree that never rests is refreshed after so many quiet periods. */
  private static final int LONGEST_BURST = 25;

  private final ImportedConfig config;
  private final Duration quietPeriod;
  private final ApplicationEventPublisher events;
  private final Semaphore changes = new Semaphore(0);
  private volatile boolean ready;
  private volatile @Nullable Thread thread;

  ConfigRefresher(ImportedConfig config, Duration quietPeriod, ApplicationEventPublisher events) {
    this.config = config;
    this.quietPeriod = quietPeriod;
    this.events = events;
    config.onChange(changes::release);
  }

  /** Spring Cloud drops earlier events, so what changed during the start is looked for now. */
  @Override
  public void onApplicationEvent(AvailabilityChangeEvent<ReadinessState> event) {
    if (event.getState() == ReadinessState.ACCEPTING_TRAFFIC) {
      ready = true;
      changes.release();
    }
  }

  @Override
  public void start() {
    Thread started = new Thread(this::refreshOnChanges, "docent-config-refresh");
    started.setDaemon(true);
    thread = started;
    started.start();
    changes.release();
  }

  /** Lets a refresh that is under way finish, so that it meets no bean that is being destroyed. */
  @Override
  public void stop() {
    Thread stopped = thread;
    thread = null;
    changes.release();
    if (stopped != null && !stopped.equals(Thread.currentThread())) {
      Uninterruptibles.joinUninterruptibly(stopped, Duration.ofSeconds(30));
    }
  }

  @Override
  public boolean isRunning() {
    return thread != null;
  }

  private void refreshOnChanges() {
    try {
      while (isWanted()) {
        changes.acquire();
        awaitQuiet();
        if (isWanted() && ready && config.hasChanged()) {
          refresh();
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void awaitQuiet() throws InterruptedException {
    long end = System.nanoTime() + LONGEST_BURST * quietPeriod.toNanos();
    do {
      changes.drainPermits();
    } while (isWanted()
        && System.nanoTime() - end < 0
        && changes.tryAcquire(quietPeriod.toNanos(), NANOSECONDS));
  }

  private boolean isWanted() {
    return Thread.currentThread().equals(thread);
  }

  private void refresh() {
    try {
      events.publishEvent(new RefreshEvent(this, config, "The config in ZooKeeper has changed"));
    } catch (RuntimeException e) {
      LOG.error("The changed config could not be applied. The next change is tried again.", e);
    }
  }
}
