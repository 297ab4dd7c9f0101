package dev.docent.core.internal.watch;

import dev.docent.core.internal.runtime.Loop;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Hands items to an action once they have waited, oldest first and at most ten a second, so that
 * background reads cost the ensemble little however many are wanted.
 */
final class Trickle<T> {
  private static final Duration TICK = Duration.ofSeconds(1);
  private static final int PER_TICK = 10;

  private final Loop loop;
  private final Supplier<Duration> wait;
  private final Consumer<T> action;
  private final Map<T, Long> addedAtTick = new LinkedHashMap<>();
  private long ticks;
  private boolean ticking;

  Trickle(Loop loop, Supplier<Duration> wait, Consumer<T> action) {
    this.loop = loop;
    this.wait = wait;
    this.action = action;
  }

  /** Starts an item's wait, unless it is waiting. */
  void add(T item) {
    addedAtTick.putIfAbsent(item, ticks);
    keepTicking();
  }

  void remove(T item) {
    addedAtTick.remove(item);
  }

  /** Hands on the oldest item now, if there is one. */
  void hurryOne() {
    if (!addedAtTick.isEmpty()) {
      T oldest = addedAtTick.keySet().iterator().next();
      addedAtTick.remove(oldest);
      action.accept(oldest);
    }
  }

  private void keepTicking() {
    if (!ticking && !addedAtTick.isEmpty()) {
      ticking = true;
      loop.schedule(TICK, this::tick);
    }
  }

  private void tick() {
    ticking = false;
    ticks++;
    for (int left = PER_TICK; left > 0 && isOldestDue(); left--) {
      hurryOne();
    }
    keepTicking();
  }

  private boolean isOldestDue() {
    return !addedAtTick.isEmpty()
        && ticks - addedAtTick.values().iterator().next() >= wait.get().dividedBy(TICK);
  }
}
