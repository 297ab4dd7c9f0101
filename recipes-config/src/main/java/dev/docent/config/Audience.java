package dev.docent.config;

import dev.docent.config.LiveValue.State;
import dev.docent.core.DocentException;
import dev.docent.core.WatchListener;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One listener of a {@link LiveValue}: what it has been told, and what it made of that. */
final class Audience<T> {
  private final WatchListener<? super T> listener;
  private final @Nullable T fallback;
  private final Runnable onVerdict;
  private @Nullable State<T> told;
  private @Nullable String failure;
  private volatile @Nullable Verdict verdict;

  Audience(WatchListener<? super T> listener, @Nullable T fallback, Runnable onVerdict) {
    this.listener = listener;
    this.fallback = fallback;
    this.onVerdict = onVerdict;
  }

  /** Any refusal of the write that the codec judged; else empty until all have returned from it. */
  static <T> Optional<Verdict> verdictOf(List<Audience<T>> all, @Nullable Verdict judged) {
    if (judged == null || judged.refusal() != null) {
      return Optional.ofNullable(judged);
    }
    boolean allHeard = true;
    for (Audience<T> audience : all) {
      Verdict own = audience.verdict;
      if (own == null || !own.write().equals(judged.write())) {
        allHeard = false;
      } else if (own.refusal() != null) {
        return Optional.of(own);
      }
    }
    return allHeard ? Optional.of(judged) : Optional.empty();
  }

  /** In the listener's mailbox. */
  void tell(State<T> now) {
    State<T> before = told;
    told = now;
    T value = now.valueOr(fallback);
    try {
      if (value != null && (before == null || !hasSameValue(before, now))) {
        failure = null;
        listener.onChange(value);
      }
    } catch (Throwable e) {
      failure = "Its listener threw " + e;
      throw e;
    } finally {
      verdict = now.judged() == null ? null : new Verdict(now.judged().write(), failure);
      onVerdict.run();
      mention(now.problem(), before == null ? null : before.problem());
      mention(now.copyProblem(), before == null ? null : before.copyProblem());
    }
  }

  private boolean hasSameValue(State<T> one, State<T> other) {
    return Objects.deepEquals(one.valueOr(fallback), other.valueOr(fallback))
        || (one.good() != null
            && other.good() != null
            && one.good().stored().content().equals(other.good().stored().content()));
  }

  private void mention(@Nullable DocentException problem, @Nullable DocentException known) {
    if (problem != null && !problem.equals(known)) {
      listener.onError(problem);
    }
  }
}
