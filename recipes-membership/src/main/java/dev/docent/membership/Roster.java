package dev.docent.membership;

import static com.google.common.base.Preconditions.checkArgument;

import dev.docent.core.DocentException;
import dev.docent.core.Node;
import dev.docent.core.Subscription;
import dev.docent.core.WatchListener;
import dev.docent.core.recipe.Operation;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.ZPaths;
import dev.docent.core.recipe.parts.ChangeQueue.Change;
import dev.docent.core.recipe.parts.Mirror;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;

/**
 * The decoded children of one node: what a group's view and a service's have in common.
 *
 * @param <V> the immutable form in which they are shown
 */
final class Roster<T, V> {
  private final String path;
  private final Mirror<T> mirror;
  private final Supplier<V> view;

  Roster(
      Recipes recipes,
      String path,
      Function<Node, Optional<T>> decode,
      Function<Collection<T>, V> show) {
    this.path = ZPaths.checkedBelowRoot(path);
    mirror =
        new Mirror<>(
            recipes,
            path,
            (node, hadValue) -> node.path().equals(path) ? Optional.empty() : decode.apply(node));
    view = mirror.derived(byPath -> show.apply(byPath.values()));
  }

  <R> Operation<R> open(R owner) {
    return mirror.open(1, name -> true, owner);
  }

  V view() {
    return view.get();
  }

  boolean isStale() {
    return mirror.isStale();
  }

  List<DocentException> problems() {
    return mirror.problems();
  }

  Operation<V> atLeast(int count, ToIntFunction<V> size) {
    checkArgument(count >= 0, "Cannot wait for %s members", count);
    return mirror.await(
        "find " + count + " members in " + path,
        () ->
            mirror.size() < count
                ? Optional.empty()
                : Optional.of(view()).filter(now -> size.applyAsInt(now) >= count));
  }

  Subscription subscribe(WatchListener<MembershipChange<T>> listener) {
    return mirror.listen(listener, Roster::toEvent, () -> {});
  }

  void close() {
    mirror.close();
  }

  private static <T> MembershipChange<T> toEvent(Change<T> change) {
    return change.match(
        MembershipChange.Joined::new, MembershipChange.Updated::new, MembershipChange.Left::new);
  }
}
