package dev.docent.queue;

import dev.docent.core.Node;
import dev.docent.core.recipe.parts.LogSegment;
import java.util.List;
import java.util.Optional;

/**
 * The items of one segment that a consumer means to claim.
 *
 * <p>A segment's data is its <i>cursor</i>: how many of its items have been handed out. Those
 * beyond it are claimed by moving the cursor at an expected version. One before it that has no
 * claim has come back, and is claimed by rewriting it at an expected version.
 *
 * @param version the segment's
 * @param returned the items that have come back
 * @param fresh how many to take from beyond the cursor
 */
record Offer(
    LogSegment segment, int version, int cursor, int appended, List<Node> returned, int fresh) {
  /** The next {@code count} items once this offer is claimed, if so many are known to be there. */
  Optional<Offer> next(int count) {
    int moved = cursor + fresh;
    return fresh > 0 && moved + count <= appended
        ? Optional.of(new Offer(segment, version + 1, moved, appended, List.of(), count))
        : Optional.empty();
  }
}
