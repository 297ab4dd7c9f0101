package dev.docent.queue;

import dev.docent.core.recipe.Connection;
import dev.docent.core.recipe.Listing;
import dev.docent.core.recipe.Scope;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Lets a lone consumer of a FIFO queue carry on through a segment with no {@link Survey}. Whatever
 * a rival does starts by claiming the very next item, which makes our claim fail.
 */
final class Runway {
  /** An operator may release an item that was put off, and only a survey finds that. */
  private static final long MAX_MILLIS_PAST_DELAYED = 1000;

  private final QueueContext queue;
  private final HeldClaims held;
  private @Nullable Offer last;
  private @Nullable Connection readOn;
  private long until;
  private int returned;

  Runway(QueueContext queue, HeldClaims held) {
    this.queue = queue;
    this.held = held;
  }

  void clear() {
    last = null;
  }

  void beforeSurvey() {
    last = null;
    returned = held.returned();
  }

  boolean isLaid() {
    return last != null;
  }

  /** Starts behind what the survey offers, unless someone else held a claim. */
  void lay(Scope scope, Connection on, Survey survey) {
    Census census = survey.census();
    if (!queue.kind.isFifo() || !census.countsClaims() || !held.areAll(census.claimCount())) {
      return;
    }
    last = survey.offers().get(survey.offers().size() - 1);
    readOn = on;
    until = survey.nextDue();
    if (until != Long.MAX_VALUE) {
      until = Math.min(until, queue.now().toEpochMilli() + MAX_MILLIS_PAST_DELAYED);
    }
    // A rival who has claimed since may have sent its item to a lane that the survey had passed.
    Optional<Integer> made = Optional.of(Listing.everCreated(census.claims()));
    scope
        .stat(census.queue().claims())
        .thenAccept(now -> last = now.map(Listing::everCreated).equals(made) ? last : null);
  }

  /** Moves on by so many items, if they are known to be there and to be next. */
  Optional<Offer> advance(int count) {
    if (last == null
        || readOn == null
        || !readOn.isCurrent()
        || returned != held.returned()
        || queue.now().toEpochMilli() >= until
        || (queue.isStrict() && !held.areAll(0))) {
      return Optional.empty();
    }
    Optional<Offer> next = last.next(count);
    last = next.orElse(null);
    return next;
  }
}
