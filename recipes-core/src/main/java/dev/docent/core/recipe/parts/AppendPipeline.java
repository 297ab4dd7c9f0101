package dev.docent.core.recipe.parts;

import static dev.docent.core.recipe.parts.Backlog.count;
import static dev.docent.core.recipe.parts.Backlog.logsOf;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Streams;
import dev.docent.core.ConflictException;
import dev.docent.core.OutcomeUnknownException;
import dev.docent.core.Transaction;
import dev.docent.core.UnavailableException;
import dev.docent.core.recipe.Committed;
import dev.docent.core.recipe.Connection;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.NodeId;
import dev.docent.core.recipe.Registration;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.parts.Backlog.Append;
import dev.docent.core.recipe.parts.LogAppender.Gate;
import dev.docent.core.recipe.parts.LogAppender.Stored;
import dev.docent.core.recipe.parts.SegmentedLog.Tail;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/**
 * One transaction of appends, and those that are pipelined behind it for as long as the backlog has
 * more and the gate admits them unseen. None can land unless all before it have.
 */
final class AppendPipeline {
  /** Few, since heartbeats and other recipes' requests queue behind them. */
  private static final int MAX_IN_FLIGHT = 4;

  private final Connection on;
  private final Backlog backlog;
  private final Gate gate;
  private final Map<SegmentedLog, Tail> tails;

  /** The tails once all that was sent has landed. */
  private final Map<SegmentedLog, Tail> ahead;

  /**
   * Ends if a transaction fails or a caller leaves. Nothing is sent or sent again after that, and
   * the next pipeline makes up what has not landed from the appends that are left.
   */
  private final OpenScope sending;

  private final CompletableFuture<Boolean> over = new CompletableFuture<>();

  /** Outcomes are told in the order of sending, so that a batch knows how much of it was stored. */
  private CompletableFuture<Void> settled = Futures.done();

  private List<Append> next = List.of();
  private int inFlight;
  private @Nullable Throwable failure;

  /**
   * @param tails are moved on as transactions land
   */
  AppendPipeline(
      Scope scope, Connection on, Backlog backlog, Gate gate, Map<SegmentedLog, Tail> tails) {
    this.on = on;
    this.backlog = backlog;
    this.gate = gate;
    this.tails = tails;
    ahead = new HashMap<>(tails);
    sending = new OpenScope(scope);
  }

  /** Completes once nothing is in flight, with whether everything landed. */
  CompletableFuture<Boolean> start(Transaction admitting, List<Append> first) {
    send(admitting, first);
    carryOn();
    return over;
  }

  private void carryOn() {
    while (inFlight < MAX_IN_FLIGHT && on.isCurrent() && !sending.scope().isOver()) {
      Optional<Transaction> admitting = admitNext();
      if (admitting.isEmpty()) {
        break;
      }
      send(admitting.get(), next);
    }
    if (inFlight == 0) {
      sending.cancel();
      over.complete(failure == null);
    }
  }

  private Optional<Transaction> admitNext() {
    boolean plain =
        logsOf(next).size() == 1
            && next.stream().noneMatch(append -> append.isOver() || append.fence != null);
    Tail tail = plain ? ahead.get(next.get(0).log) : null;
    return tail != null && tail.hasRoom() ? gate.admitUnseen(tail, count(next)) : Optional.empty();
  }

  private void send(Transaction steps, List<Append> appends) {
    next = backlog.groupAfter(appends.get(appends.size() - 1));
    inFlight++;
    appends.forEach(Append::onSent);
    List<Registration> ties = appends.stream().map(a -> a.caller.onEnd(sending::cancel)).toList();
    CompletableFuture<List<Optional<Stored>>> written =
        Futures.attempt(() -> write(steps, appends))
            .whenComplete(
                (paths, error) -> {
                  ties.forEach(Registration::cancel);
                  if (error != null) {
                    sending.cancel();
                  }
                });
    CompletableFuture<Void> earlier = settled;
    CompletableFuture<Void> own = new CompletableFuture<>();
    settled = own;
    // Later, so that the writer has dealt with all of this answer before it is given more.
    own.thenRunAsync(this::onSettled, sending.scope().recipes().loop());
    earlier.thenRun(
        () ->
            Futures.on(
                written,
                paths -> {
                  Streams.forEachPair(
                      appends.stream(), paths.stream(), (a, path) -> a.result.complete(path));
                  own.complete(null);
                },
                error -> {
                  onFailed(appends, steps.size(), error);
                  own.complete(null);
                }));
  }

  private void onFailed(List<Append> appends, int ownSteps, Throwable error) {
    // Behind a transaction that certainly failed, even one in doubt cannot have landed.
    boolean blocked = failure != null && !(failure instanceof OutcomeUnknownException);
    if (blocked || !(error instanceof OutcomeUnknownException)) {
      appends.forEach(Append::onNotLanded);
    }
    if (!blocked) {
      failure = error;
      // What never left before its session ended belongs to no session yet.
      if (on.isCurrent() || !(error instanceof UnavailableException)) {
        appends.forEach(append -> append.failUnlessPassing(error));
      }
      Append only = appends.get(0);
      if (only.fence != null
          && error instanceof ConflictException conflict
          && conflict.step() >= ownSteps) {
        only.result.completeExceptionally(
            new ConflictException(conflict.reason(), conflict.path(), conflict.step() - ownSteps));
      }
    }
  }

  private void onSettled() {
    inFlight--;
    carryOn();
  }

  /** Completes with where each append's last entry went, if that is known. */
  private CompletableFuture<List<Optional<Stored>>> write(Transaction steps, List<Append> appends) {
    List<Tail> before = logsOf(appends).stream().map(ahead::get).toList();
    before.forEach(tail -> tail.checkIsNewest(steps));
    before.stream()
        .flatMap(tail -> tail.missingParents().stream())
        .distinct()
        .forEach(parent -> steps.create(parent, SegmentedLog.NO_DATA, SegmentedLog.WITH_PARENTS));
    int[] lastSteps = new int[appends.size()];
    for (int i = 0; i < lastSteps.length; i++) {
      Append append = appends.get(i);
      ahead.computeIfPresent(
          append.log,
          (log, tail) -> tail.append(steps, append.entries, sending.scope().recipes().random()));
      lastSteps[i] = steps.size() - 1;
    }
    gate.conclude(steps);
    Map<SegmentedLog, Tail> after = new HashMap<>(ahead);
    return commit(steps, appends.get(0).fence)
        .thenApply(
            committed -> {
              Optional<Long> time = committed.stat(steps.size() - 1).map(Stat::getMtime);
              Map<String, NodeId> landedIn = idsOfSetNodes(steps, committed);
              Map<SegmentedLog, Tail> latest = new HashMap<>();
              List<Optional<Stored>> stored = new ArrayList<>(lastSteps.length);
              for (int i = 0; i < lastSteps.length; i++) {
                Tail guess = requireNonNull(after.get(appends.get(i).log));
                NodeId id = landedIn.getOrDefault(guess.log().path(), guess.logId());
                Optional<String> path = committed.created(lastSteps[i]);
                stored.add(path.map(entry -> new Stored(id, entry, time)));
                latest.put(guess.log(), guess.endingAt(id, path));
              }
              latest.values().forEach(this::remember);
              return stored;
            });
  }

  private CompletableFuture<Committed> commit(Transaction steps, @Nullable Fence fence) {
    Scope scope = sending.scope();
    if (fence != null) {
      return scope.commitOwn(steps, fence.alongside(), fence.grant(), on);
    }
    return gate.needsNames() ? scope.commitOwnNamed(steps, on) : scope.commitOwn(steps, on);
  }

  /**
   * The name that a log's last entry was given shows whether others have appended too. A full tail
   * is forgotten: the next append would name no old segment, and so not notice a log made anew.
   */
  private void remember(Tail tail) {
    if (tail.hasRoom()) {
      tails.put(tail.log(), tail);
    } else {
      tails.remove(tail.log());
    }
  }

  /**
   * A log with no segment to name can be mistaken for its successor. The reply says which it was.
   */
  private static Map<String, NodeId> idsOfSetNodes(Transaction steps, Committed committed) {
    Map<String, NodeId> ids = new HashMap<>();
    Streams.forEachPair(
        steps.steps().stream(),
        committed.results().stream(),
        (step, result) -> {
          Stat stat = result.stat();
          if (stat != null && step instanceof Transaction.SetData) {
            ids.put(step.path(), NodeId.of(stat));
          }
        });
    return ids;
  }
}
