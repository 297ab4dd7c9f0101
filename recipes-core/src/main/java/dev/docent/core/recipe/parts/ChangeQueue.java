package dev.docent.core.recipe.parts;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Carries changes to a receiver in a mailbox. Those that it has not yet heard are merged by path,
 * so a slow receiver costs memory by the number of paths, not by the rate of change. Safe on any
 * thread.
 */
public final class ChangeQueue<V> {
  /** What a path held and holds. Null is nothing, and at most one of the two is. */
  public record Change<V>(String path, @Nullable V before, @Nullable V after) {
    /** Applies the function that fits. */
    public <R> R match(Function<V, R> added, BiFunction<V, V, R> changed, Function<V, R> removed) {
      if (after == null) {
        return removed.apply(requireNonNull(before));
      }
      return before == null ? added.apply(after) : changed.apply(before, after);
    }
  }

  private final Executor mailbox;
  private final Consumer<Change<V>> receiver;
  private final IntSupplier runLength;
  private final Map<String, Change<V>> undelivered = new LinkedHashMap<>();
  private boolean draining;
  private @Nullable Runnable milestone;
  private Set<String> dueBeforeMilestone = new HashSet<>();

  ChangeQueue(Executor mailbox, Consumer<Change<V>> receiver) {
    this(mailbox, receiver, () -> 1);
  }

  /**
   * @param runLength how many changes may share the next task, which the mailbox cannot cut short
   */
  ChangeQueue(Executor mailbox, Consumer<Change<V>> receiver, IntSupplier runLength) {
    this.runLength = runLength;
    this.mailbox = mailbox;
    this.receiver = receiver;
  }

  synchronized void add(Change<V> change) {
    String path = change.path;
    // A removal goes to the back, behind those of its children.
    Change<V> earlier = change.after == null ? undelivered.remove(path) : undelivered.get(path);
    Change<V> merged = earlier == null ? change : new Change<>(path, earlier.before, change.after);
    if (merged.before != null || merged.after != null) {
      undelivered.put(path, merged);
    } else {
      dueBeforeMilestone.remove(path);
    }
    drain();
  }

  /** Runs the action once all that was added so far is delivered, unless another replaces it. */
  synchronized void afterPending(Runnable action) {
    milestone = action;
    dueBeforeMilestone = new HashSet<>(undelivered.keySet());
    drain();
  }

  private void drain() {
    if (!draining && (milestone != null || !undelivered.isEmpty())) {
      draining = true;
      mailbox.execute(this::deliverNext);
    }
  }

  private void deliverNext() {
    List<Change<V>> run = new ArrayList<>();
    Runnable reached = null;
    synchronized (this) {
      if (milestone != null && dueBeforeMilestone.isEmpty()) {
        reached = milestone;
        milestone = null;
      } else {
        Iterator<Change<V>> oldest = undelivered.values().iterator();
        for (int left = runLength.getAsInt(); left > 0 && oldest.hasNext(); left--) {
          Change<V> next = oldest.next();
          oldest.remove();
          dueBeforeMilestone.remove(next.path);
          run.add(next);
        }
      }
      draining = false;
      drain();
    }
    if (reached != null) {
      reached.run();
    }
    run.forEach(receiver);
  }
}
