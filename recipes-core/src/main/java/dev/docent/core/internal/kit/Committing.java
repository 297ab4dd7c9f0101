package dev.docent.core.internal.kit;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.docent.core.ConflictException;
import dev.docent.core.OutcomeUnknownException;
import dev.docent.core.RefusedException;
import dev.docent.core.Transaction;
import dev.docent.core.internal.session.Call;
import dev.docent.core.internal.session.Session;
import dev.docent.core.internal.session.SessionEnded;
import dev.docent.core.internal.write.Keepers;
import dev.docent.core.internal.write.Writer;
import dev.docent.core.recipe.Committed;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Scope;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;

/**
 * One {@link Scope#commit}: its guards' steps, then its own, through the session's writer.
 *
 * @param usersFrom the first step that may store data on a container
 * @param named whether the caller is owed the names of sequential nodes
 */
record Committing(Frame frame, Guards guards, Transaction steps, int usersFrom, boolean named) {
  CompletableFuture<Committed> run() {
    return frame.inSession(session -> guards.unlessKnownToFail(() -> send(session)));
  }

  private CompletableFuture<Committed> send(Session session) {
    Transaction whole = guards.steps(steps);
    int offset = whole.size();
    whole.addAll(steps);
    if (whole.size() == 0) {
      return completedFuture(new Committed(List.of()));
    }
    frame.onCommitSent();
    CompletableFuture<Committed> done =
        Keepers.of(session)
            .around(whole.steps(), offset + usersFrom, () -> write(session, whole))
            .thenApply(committed -> checkNodes(committed.withoutFirst(offset)));
    guards.only(Standing.class).forEach(standing -> standing.onSent(done));
    return done;
  }

  private CompletableFuture<Committed> write(Session session, Transaction whole) {
    Call sending = frame.call.part(() -> {});
    if (!guards.only(Version.class).isEmpty()) {
      sending.onDone(session.onDisconnection(sending::end)::cancel);
    }
    return Writer.of(session)
        .write(sending, whole, named, guards.provisos())
        .whenComplete((committed, error) -> sending.end())
        .thenApply(this::onLanded)
        .exceptionallyCompose(error -> onFailed(Futures.cause(error)));
  }

  private Committed onLanded(Committed committed) {
    frame.onCommitLanded();
    guards.onLanded();
    return committed;
  }

  private CompletableFuture<Committed> onFailed(Throwable error) {
    boolean cutOff = error instanceof SessionEnded || error instanceof CancellationException;
    // Without a guard, nothing says that the write would be right in the next session too.
    if (error instanceof OutcomeUnknownException
        || (cutOff && (guards.isEmpty() || frame.call.isDone()))) {
      return failedFuture(error);
    }
    frame.onCommitFailed();
    guards.onNotLanded();
    if (error instanceof RefusedException refusal) {
      return guards.onRefused(refusal);
    } else if (error instanceof ConflictException conflict) {
      return failedFuture(guards.explain(conflict));
    }
    return failedFuture(cutOff ? guards.onConnectionGone() : error);
  }

  /** Only a node that was not pinned can fail this. */
  private Committed checkNodes(Committed committed) {
    for (Version version : guards.only(Version.class)) {
      int set = version.setIn(steps);
      if (set >= 0 && committed.stat(set).isPresent() && !version.isOf(committed.stat(set))) {
        throw new OutcomeUnknownException(
            "%s was deleted, created again and brought to the same version during a write, which then overwrote it. Check its value. To rule this out, let this client create and delete its children."
                .formatted(version.path()));
      }
    }
    return committed;
  }
}
