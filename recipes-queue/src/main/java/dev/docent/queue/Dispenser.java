package dev.docent.queue;

import dev.docent.core.Codec;
import dev.docent.core.ConflictException;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Connection;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Pump;
import dev.docent.core.recipe.QuotaUsedUp;
import dev.docent.core.recipe.Scope;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The consumer's algorithm. The takes that wait on one queue object are served in rounds:
 *
 * <ol>
 *   <li>A {@link Survey} finds the first available items, unless the {@link Runway} knows them.
 *   <li>A {@link Claiming} takes them in one transaction, which fails if a rival was quicker.
 *   <li>A {@link Delivery} decodes them, and shares them among the takes.
 * </ol>
 *
 * <p>With nothing to take it stands by in line. After losing a race it backs off instead, so that
 * no stalled process can stand between a consumer and a backlog.
 */
final class Dispenser<T> {
  static final int MAX_BATCH = 1000;

  private static final String LONGEST_CLAIM_NAME = "/3w5e11264sgsf-1000-2147483647";
  private static final Duration MAX_BACKOFF = Duration.ofMillis(250);

  /** The wall clock may be set while we wait for a due time. */
  private static final long MAX_SLEEP_MILLIS = 60_000;

  /**
   * @param newcomers the takes that give up, unless they may wait, if this round is in vain
   */
  private record Round(
      Scope scope, Connection on, Header header, List<Scope> newcomers, long began) {}

  /** A claim on its way. It is over when its items are handed out or back in the tree. */
  private record Attempt(Scope scope, CompletableFuture<Void> over) {}

  private final QueueContext queue;
  private final Pump pump;
  private final Standby standby;
  private final Runway runway;
  private final ReadAhead<T> readAhead;
  private final Takes<T> takes;
  private final Delivery<T> delivery;
  private final Rider rider = new Rider();
  private CompletableFuture<Void> running = Futures.done();
  private @Nullable Recollection memory;
  private @Nullable Attempt attempt;
  private CompletableFuture<?> refunds = Futures.done();
  private long nextMark;
  private int racesLost;
  private boolean refusedByQuota;

  Dispenser(QueueContext queue, Codec<T> codec) {
    this.queue = queue;
    readAhead = new ReadAhead<>(codec);
    takes = new Takes<>(queue);
    nextMark = queue.recipes.random().nextLong();
    pump = new Pump(queue.recipes.loop(), this::runRound, this::onFailure);
    standby = new Standby(queue.recipes, queue.tree.idleConsumers(), pump::poke);
    HeldClaims held = new HeldClaims(queue.recipes);
    runway = new Runway(queue, held);
    delivery = new Delivery<>(queue, codec, takes, held, readAhead);
  }

  /** Completes with at least one claim, and at most {@code max}. */
  CompletableFuture<List<ItemClaim<T>>> take(Scope scope, int max) {
    CompletableFuture<List<ItemClaim<T>>> result = takes.add(scope, max, standby::leave);
    pump.poke();
    return result;
  }

  /** Commits an acknowledgement, with the next claim unless that could keep it waiting. */
  CompletableFuture<?> commitWithNextClaim(Scope scope, Connection on, Transaction steps) {
    if (!running.isDone() || !refunds.isDone()) {
      return scope.commitOwn(steps, on);
    }
    CompletableFuture<?> result = rider.board(scope, on, steps);
    pump.poke();
    return result;
  }

  /** Takes back claims that never reached their caller. Later takes wait, to keep the order. */
  void refund(List<ItemClaim<T>> claims) {
    for (ItemClaim<T> claim : claims) {
      if (claim.settlement.isUndecided()) {
        runway.clear();
        refunds =
            CompletableFuture.allOf(refunds, claim.settlement.refund())
                .exceptionally(error -> null);
      }
    }
  }

  /** Completes once the claim now on its way, if any, is dealt with or out of touch. */
  CompletableFuture<Void> afterAttempt() {
    return attempt == null ? Futures.done() : attempt.scope.whileConnected(attempt.over);
  }

  private CompletableFuture<Void> runRound() {
    running = Futures.attempt(this::round).whenComplete((unused, error) -> rider.sendAlone());
    return running;
  }

  private CompletableFuture<Void> round() {
    if (takes.isEmpty()) {
      standby.leave();
      return Futures.done();
    }
    if (!refunds.isDone()) {
      return refunds.thenRun(pump::poke);
    }
    return queue.recipes.run(scope -> scope.connection().thenCompose(on -> open(scope, on)));
  }

  private CompletableFuture<Void> open(Scope scope, Connection on) {
    return queue
        .open(scope)
        .thenApply(header -> new Round(scope, on, header, takes.newcomers(), queue.recipes.now()))
        .thenCompose(round -> takes.isEmpty() ? Futures.done() : look(round));
  }

  private void onFailure(Throwable error) {
    runway.clear();
    memory = null;
    queue.doubt();
    if (!(error instanceof ConflictException || error instanceof CancellationException)) {
      takes.failAll(error);
    }
    pump.poke();
  }

  private CompletableFuture<Void> look(Round round) {
    // A session with no room for another ephemeral node asks for one, and is refused by name.
    int room = round.scope.roomForEphemerals(round.header.claims() + LONGEST_CLAIM_NAME);
    int wanted = takes.demand(queue.isStrict() ? 1 : Math.min(room, MAX_BATCH));
    Optional<Offer> next = runway.advance(wanted);
    if (next.isPresent()) {
      return claim(round, List.of(next.get()));
    }
    runway.beforeSurvey();
    readAhead.clear();
    boolean watching = standby.isFirst();
    return round
        .scope
        .attemptUnbroken(scope -> survey(round, scope, wanted))
        .thenCompose(
            survey -> unlessClaimsAreReplaced(round, survey, () -> act(round, survey, watching)));
  }

  private CompletableFuture<Survey> survey(Round round, Scope scope, int wanted) {
    if (!round.on.isCurrent()) {
      return round.scope.restart();
    }
    if (memory == null || !memory.readOn.isCurrent()) {
      memory = new Recollection(round.on);
    }
    // With no watch to bring it later, what was put before the call must be seen on any server.
    if (!standby.isFirst() || !round.newcomers.isEmpty()) {
      scope.sync();
    }
    CompletableFuture<?> armed = standby.watch(round.on, Census.alarms(round.header));
    return Survey.make(queue, round.header, scope, memory, wanted)
        .thenCombine(armed, (survey, unused) -> survey);
  }

  private CompletableFuture<Void> act(Round round, Survey survey, boolean watching) {
    if (!survey.offers().isEmpty() && !takes.isEmpty()) {
      runway.lay(round.scope, round.on, survey);
      return claim(round, survey.offers());
    }
    return (survey.foundQueueEmpty() ? survey.census().correctToEmpty(round.scope) : Futures.done())
        .thenRun(
            () -> {
              takes.disappoint(round.newcomers);
              standBy(survey, watching);
            });
  }

  /** Replaces the parent of the claims if that is due and possible, and then looks again. */
  private CompletableFuture<Void> unlessClaimsAreReplaced(
      Round round, Survey survey, Supplier<CompletableFuture<Void>> otherwise) {
    Census census = survey.census();
    boolean idle = survey.offers().isEmpty();
    boolean moveOut = refusedByQuota && !idle;
    boolean renew = census.isDueForRenewal() || (idle && census.queue().claimsAreAway());
    if (census.claimCount() > 0 || !(moveOut || renew)) {
      return otherwise.get();
    }
    refusedByQuota = false;
    ClaimsNode claims = new ClaimsNode(round.scope, census.queue());
    return (moveOut ? claims.moveOut().thenApply(moved -> true) : claims.renew())
        .thenCompose(
            replaced -> {
              if (!replaced && round.on.isCurrent()) {
                return otherwise.get();
              }
              queue.doubt();
              pump.poke();
              return Futures.done();
            });
  }

  /** The claims can move out of a full quota only once those that stand have ended. */
  private CompletableFuture<Void> awaitRoom(Round round) {
    runway.clear();
    if (!refusedByQuota) {
      refusedByQuota = true;
      return Futures.done();
    }
    takes.disappoint(round.newcomers);
    return round.scope.pause(MAX_BACKOFF);
  }

  private void standBy(Survey survey, boolean watching) {
    if (!takes.anyHasChosenToWait()) {
      standby.leave();
    } else if (!standby.isFirst()) {
      standby.join();
    } else if (!watching) {
      pump.poke();
    } else if (survey.nextDue() != Long.MAX_VALUE) {
      long millis = survey.nextDue() - queue.now().toEpochMilli();
      standby.wakeAfter(Duration.ofMillis(Math.min(millis, MAX_SLEEP_MILLIS)));
    }
  }

  private CompletableFuture<Void> claim(Round round, List<Offer> offers) {
    byte[] owner = ClaimData.ofClaim(queue.recipes.clientName(), nextMark++);
    CompletableFuture<Void> over =
        new Claiming(round.header.claims(), round.scope, round.on, owner, offers)
            .commit(readAhead, runway.isLaid(), rider)
            .handle(
                (result, error) -> {
                  pump.poke();
                  if (error == null) {
                    racesLost = Math.max(0, racesLost - 1);
                    refusedByQuota = false;
                    standby.leave();
                    return delivery.deliver(round.scope, result);
                  }
                  return Futures.cause(error) instanceof ConflictException
                      ? backOff(round)
                      : CompletableFuture.<Void>failedFuture(error);
                })
            .thenCompose(rest -> rest);
    attempt = new Attempt(round.scope, over);
    return Futures.recover(over, QuotaUsedUp.class, refused -> awaitRoom(round));
  }

  private CompletableFuture<Void> backOff(Round round) {
    long attemptNanos = queue.recipes.now() - round.began;
    runway.clear();
    racesLost = Math.min(racesLost + 2, 8);
    long longest = Math.min(attemptNanos << (racesLost / 2), MAX_BACKOFF.toNanos());
    return round.scope.pause(Duration.ofNanos(queue.recipes.random().nextLong(longest + 1)));
  }
}
