package dev.docent.leader;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.LeaseLostException;
import dev.docent.core.RefusedException;
import dev.docent.core.UnavailableException;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Grant;
import dev.docent.core.recipe.Line;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.Registration;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.Signal;
import dev.docent.core.recipe.Work;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stands in line, serves a term and stands again, until withdrawn or refused. On the loop. */
final class Candidacy {
  private static final Logger LOG = LoggerFactory.getLogger(Candidacy.class);

  private final Recipes recipes;
  private final Line line;
  private final String id;
  private final Role role;
  private final Signal<Candidacy> news = new Signal<>();
  private final Rest rest = new Rest();

  /** The present rest and wait in line. Null until started. */
  private @Nullable CompletableFuture<Grant> standing;

  /** Until it is elected: done once its node has been dealt with, even after a cancel. */
  private @Nullable CompletableFuture<Grant> inLine;

  private boolean hasStood;
  private boolean alwaysRequeues = true;

  /** Whether it is to have one more term, even if it does not always requeue. */
  private boolean wantsTerm = true;

  private Registration beforeClose = Registration.NONE;
  private @Nullable RuntimeException finalError;
  private volatile @Nullable Term term;
  volatile Duration stopTimeout = Duration.ofMinutes(1);

  Candidacy(Recipes recipes, Line line, String id, Role role) {
    this.recipes = recipes;
    this.line = line;
    this.id = id;
    this.role = role;
  }

  /** Safe on any thread. */
  Optional<Term> term() {
    return Optional.ofNullable(term).filter(current -> current.grant.isValid());
  }

  /** Whether the caller is a listener or task of the latest term. Safe on any thread. */
  boolean isCalledByItsWork() {
    Term latest = term;
    return latest != null && latest.work.includesCaller();
  }

  void start() {
    if (finalError != null) {
      throw finalError;
    }
    checkState(standing == null, "%s is already started", this);
    beforeClose = recipes.beforeClose(this::endWithClient);
    standAfter(completedFuture(Duration.ZERO));
  }

  void setAlwaysRequeues(boolean always) {
    alwaysRequeues = always;
    news.fire(this);
  }

  /** Asks for one more term, and returns false if it would have had that anyway. */
  boolean requeue() {
    checkInRace();
    boolean wanted = willStand();
    wantsTerm = true;
    news.fire(this);
    return !wanted;
  }

  /** The current term, or else the next. */
  CompletableFuture<Term> awaitTerm(Scope scope) {
    checkInRace();
    return term()
        .map(CompletableFuture::completedFuture)
        .orElseGet(() -> scope.next(news).thenCompose(unused -> awaitTerm(scope)));
  }

  /** Ends the current term, and completes with whether there was one. */
  CompletableFuture<Boolean> resign(boolean fromWithin) {
    return term()
        .map(current -> stepDown(current, fromWithin).thenApply(unused -> true))
        .orElseGet(() -> completedFuture(false));
  }

  CompletableFuture<Boolean> handOverTo(String successor, Scope scope, boolean fromWithin) {
    Term current = requireTerm();
    return current
        .clearWayFor(scope, line, successor)
        .thenCompose(
            cleared ->
                cleared
                    ? stepDown(current, fromWithin).thenApply(unused -> true)
                    : completedFuture(false));
  }

  Term requireTerm() {
    return term()
        .orElseThrow(
            () -> new LeaseLostException(this + " is not the leader. Wait until it leads."));
  }

  /** Leaves the race, and completes when its node is gone or there is no connection to wait on. */
  CompletableFuture<Void> withdraw(Scope scope, boolean fromWithin) {
    if (finalError == null) {
      leave(new IllegalStateException(this + " is closed. Start a new one to stand again."));
    }
    Term last = term;
    return last == null
        ? whenOutOfLine(scope)
        : stepDown(last, fromWithin)
            .thenCompose(unused -> fromWithin ? Futures.done() : whenOutOfLine(scope));
  }

  @Override
  public String toString() {
    return "Candidate \"" + id + "\" at " + line.path();
  }

  private void checkInRace() {
    if (finalError != null) {
      throw finalError;
    }
    checkState(standing != null, "%s is not in the race. Call start() first.", this);
  }

  private boolean willStand() {
    return alwaysRequeues || wantsTerm;
  }

  private CompletableFuture<Void> whenWilling(Scope scope) {
    return willStand() ? Futures.done() : scope.next(news).thenCompose(v -> whenWilling(scope));
  }

  private void standAfter(CompletableFuture<Duration> pause) {
    if (finalError == null) {
      standing =
          recipes.run(
              scope ->
                  pause
                      .thenCompose(time -> time.isZero() ? Futures.done() : scope.pause(time))
                      .thenCompose(rested -> whenWilling(scope))
                      // As a follow-up, so that the old node's deletion is sent ahead of the new.
                      .thenComposeAsync(unused -> scope.attempt(this::stand), recipes.loop()));
      Futures.on(standing, this::serve, this::onNotElected);
    }
  }

  private CompletableFuture<Grant> stand(Scope scope) {
    inLine = scope.line(line, "", false, id.getBytes(UTF_8), () -> hasStood = true);
    return inLine.thenApply(scope::keep);
  }

  private void serve(Grant grant) {
    inLine = null;
    wantsTerm = false;
    Work work = recipes.newWork("The work of " + this, () -> stopTimeout);
    Term served = new Term(recipes, grant, work);
    term = served;
    role.serve(served);
    // Not while its work runs, however long: it could not serve another term. As a follow-up, once
    // that includes all who are told of the end.
    grant.onEnd(
        how ->
            recipes
                .loop()
                .execute(() -> standAfter(work.whenIdle().thenApply(idle -> restAfter(served)))));
    news.fire(this);
  }

  private Duration restAfter(Term served) {
    wantsTerm |= served.wasMissed;
    return rest.after(served);
  }

  private void onNotElected(Throwable cause) {
    if (finalError != null) {
      return;
    }
    // A refused first node is a mistake in the set-up. A later refusal may pass, and hits all
    // alike.
    if (cause instanceof UnavailableException || (hasStood && cause instanceof RefusedException)) {
      LOG.warn("{} will stand again. {}", this, cause.getMessage());
      standAfter(completedFuture(rest.afterFailure()));
      return;
    }
    RuntimeException error =
        cause instanceof RuntimeException unchecked ? unchecked : new IllegalStateException(cause);
    LOG.error("{} has left the race for good", this, error);
    leave(error);
    role.onFailure(error);
  }

  private CompletableFuture<Void> stepDown(Term current, boolean fromWithin) {
    if (fromWithin) {
      current.finish(false);
      return Futures.done();
    }
    return role.windUp()
        .thenCompose(
            unused -> CompletableFuture.allOf(current.grant.release(), current.work.whenEnded()));
  }

  private CompletableFuture<Void> endWithClient() {
    Term last = term;
    boolean wasStanding = finalError == null;
    RuntimeException closed = recipes.closedError();
    if (wasStanding) {
      leave(closed);
    }
    CompletableFuture<Void> ended =
        last == null
            ? Futures.done()
            : role.windUp()
                .thenCompose(
                    unused -> {
                      last.grant.lose("its client was closed");
                      return last.work.whenEnded();
                    });
    return wasStanding ? ended.thenRun(() -> role.onFailure(closed)) : ended;
  }

  private void leave(RuntimeException why) {
    finalError = why;
    if (standing != null) {
      standing.cancel(false);
    }
    // A candidate that is closed from within may still have work for the client to wait for.
    Term last = term;
    if (last == null) {
      beforeClose.cancel();
    } else {
      last.grant.afterGivenBack(beforeClose::cancel);
    }
    news.fire(this);
  }

  /**
   * A waiter's node is deleted in the background; a read sent behind that shows when it is done.
   */
  private CompletableFuture<Void> whenOutOfLine(Scope scope) {
    return inLine == null
        ? Futures.done()
        : scope.whileConnected(
            inLine
                .handle((grant, error) -> true)
                .thenCompose(unused -> scope.stat(line.path()))
                .handle((stat, error) -> true));
  }
}
