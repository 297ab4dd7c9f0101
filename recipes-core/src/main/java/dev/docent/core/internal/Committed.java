package dev.docent.core.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/** What is known of a transaction that landed. Less is known if its reply was lost. */
public final class Committed {
  record Result(@Nullable String created, @Nullable Stat stat) {}

  private final List<Result> results;

  Committed(List<Result> results) {
    this.results = results;
  }

  /** The path that a create step made. Empty for a sequential node whose reply was lost. */
  public Optional<String> created(int step) {
    return Optional.ofNullable(results.get(step).created);
  }

  /** The stat after a set step, whose {@code mzxid} is the transaction's. Empty if it was lost. */
  public Optional<Stat> stat(int step) {
    return Optional.ofNullable(results.get(step).stat);
  }

  /** The paths that are known to have been created, in order. */
  public List<String> createdPaths() {
    List<String> paths = new ArrayList<>();
    for (Result result : results) {
      if (result.created != null) {
        paths.add(result.created);
      }
    }
    return List.copyOf(paths);
  }

  Committed only(IntPredicate steps) {
    return new Committed(
        IntStream.range(0, results.size()).filter(steps).mapToObj(results::get).toList());
  }

  Committed withoutFirst(int steps) {
    return between(steps, results.size());
  }

  Committed between(int from, int to) {
    return new Committed(results.subList(from, to));
  }
}
