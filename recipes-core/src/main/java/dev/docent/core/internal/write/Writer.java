package dev.docent.core.internal.write;

import com.google.common.collect.Lists;
import dev.docent.core.ConflictException;
import dev.docent.core.Transaction;
import dev.docent.core.internal.session.Call;
import dev.docent.core.internal.session.ConnectionLost;
import dev.docent.core.internal.session.Ephemerals;
import dev.docent.core.internal.session.Requests;
import dev.docent.core.internal.session.Session;
import dev.docent.core.internal.session.SessionEnded;
import dev.docent.core.internal.settings.Settings;
import dev.docent.core.internal.write.Write.Kind;
import dev.docent.core.recipe.Committed;
import dev.docent.core.recipe.Futures;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.zookeeper.data.Stat;

/**
 * Applies a session's writes once and in order.
 *
 * <p>Each transaction first bumps the session's {@link Receipt} at an expected version. So none can
 * overtake one that failed or was lost, and after a broken connection the receipt's last version
 * says exactly which ones landed. The rest are sent again.
 */
public final class Writer implements Session.Layer {
  private static final int MAX_IN_FLIGHT = 256;

  /** Shared writes beyond this many transactions wait for an answer, and then leave together. */
  private static final int MAX_IN_FLIGHT_IF_SHARED = 32;

  private final Session session;
  private final Deque<Write> waiting = new ArrayDeque<>();

  /** Sent writes that have neither landed nor failed on their own account, in order. */
  private final Deque<Write> unsettled = new ArrayDeque<>();

  /** The paths under which a change that is no transaction is running. */
  private final List<String> beingChanged = new ArrayList<>();

  private final Receipt receipt;
  private int confirmedVersion;
  private int nextVersion;
  private int inFlight;

  /**
   * The most transactions in flight, and the most writes in one. It halves with each failure, since
   * that wastes everything that was sent with it or behind it.
   */
  private int window = MAX_IN_FLIGHT;

  /** Nothing more is sent until everything in flight is answered. */
  private boolean draining;

  /** Whether one failed for a reason of its own, which explains the failures behind it. */
  private boolean failedOnItsOwn;

  /** While the first write is being prepared for, or the receipt retired. */
  private boolean paused;

  private boolean sending;

  private Writer(Session session) {
    this.session = session;
    receipt = new Receipt(session);
  }

  public static Writer of(Session session) {
    return session.attachment(Writer.class, () -> new Writer(session));
  }

  /**
   * Commits a transaction once, in order with the session's other writes, creating the parents that
   * its steps ask for. It is not sent after the call has ended.
   *
   * @param named whether to learn the names of sequential nodes even if the reply is lost
   * @param provisos it keeps its place while these are confirmed
   */
  public CompletableFuture<Committed> write(
      Call call, Transaction transaction, boolean named, List<? extends Proviso> provisos) {
    boolean findsNames = named && transaction.steps().stream().anyMatch(Requests::isSequential);
    Write write = new Write(call, transaction, findsNames ? Kind.NAMED : Kind.ALONE);
    write.provisos = provisos;
    return enqueue(write);
  }

  CompletableFuture<Committed> writeNamed(Call call, Transaction transaction) {
    return write(call, transaction, true, List.of());
  }

  /** In a crowd it may share its transaction, and so its zxid. */
  CompletableFuture<Committed> writeShared(Call call, Transaction transaction) {
    Write write = new Write(call, transaction, Kind.SHARED);
    write.bytes = Requests.weigh(settings(), write.draft.steps());
    return enqueue(write);
  }

  /** The same for one set, which becomes that create if its node is missing. */
  CompletableFuture<Committed> writeOrCreate(Call call, Transaction set, Transaction.Step create) {
    Write write = new Write(call, set, Kind.SHARED);
    write.bytes = Requests.weigh(settings(), write.draft.steps());
    write.draft.alternative = create;
    return enqueue(write);
  }

  @Override
  public void beforeRetries() {
    sendMore();
  }

  @Override
  public void onSessionEnd() {
    sendMore();
  }

  /**
   * Runs a change that no transaction can hold, after the writes before it. Later writes that touch
   * the path wait for it.
   */
  CompletableFuture<Void> inOrder(
      Call call, String path, Supplier<CompletableFuture<Void>> change) {
    Write turn = new Write(call, new Transaction().check(path), Kind.ALONE);
    turn.outside =
        () -> {
          beingChanged.add(path);
          CompletableFuture<Void> changed = Futures.attempt(change);
          Futures.relay(changed.thenApply(unused -> new Committed(List.of())), turn.result);
          changed.whenComplete(
              (unused, error) -> {
                beingChanged.remove(path);
                sendMore();
              });
        };
    return Futures.discard(enqueue(turn));
  }

  private CompletableFuture<Committed> enqueue(Write write) {
    waiting.add(write);
    sendMore();
    return write.result;
  }

  /** A write that is refused on the spot comes back here, and a long queue must not nest. */
  private void sendMore() {
    if (!sending) {
      sending = true;
      try {
        sendWhilePossible();
      } finally {
        sending = false;
      }
    }
  }

  private void sendWhilePossible() {
    while (!waiting.isEmpty() && !draining && !paused && inFlight < window) {
      Write next = waiting.peek();
      if (session.hasEnded()) {
        waiting.remove().result.completeExceptionally(new SessionEnded());
      } else if (next.call.isDone()) {
        Futures.relay(Call.over(), waiting.remove().result);
      } else if (!session.isConnected() || mustWait(next)) {
        return;
      } else if (next.outside == null && next.isConfirmed() && !receipt.isDue() && fits(next)) {
        send(takeGroup());
      } else if (inFlight == 0) {
        prepare(next);
      } else {
        return;
      }
    }
  }

  /** Deals with what keeps the first write from being sent. */
  private void prepare(Write write) {
    if (write.outside != null) {
      waiting.remove();
      write.outside.run();
    } else if (!write.isConfirmed()) {
      pauseFor(
          () ->
              Futures.forEach(write.provisos, Proviso::confirm)
                  .exceptionally(
                      error -> {
                        waiting.remove(write);
                        write.result.completeExceptionally(Futures.cause(error));
                        return null;
                      }));
    } else if (receipt.isDue()) {
      confirmedVersion = 0;
      nextVersion = 0;
      pauseFor(receipt::open);
    } else if (write.recounted) {
      waiting.remove().result.completeExceptionally(ephemerals().refusal(write.draft.steps()));
    } else {
      // Here rather than on the wire, where later writes would pass it while the ensemble is asked.
      waiting.forEach(each -> each.recounted = true);
      pauseFor(ephemerals()::recount);
    }
  }

  private void pauseFor(Supplier<CompletableFuture<?>> work) {
    paused = true;
    Futures.on(work.get(), unused -> resume(), error -> resume());
  }

  private boolean fits(Write write) {
    return ephemerals().growth(write.draft.steps()) <= ephemerals().room();
  }

  private Settings settings() {
    return session.kernel().settings();
  }

  private Ephemerals ephemerals() {
    return session.wire().ephemerals();
  }

  private boolean mustWait(Write write) {
    // With no receipt, a write could overtake one that failed.
    return (!receipt.stands() && inFlight > 0)
        || (write.kind == Kind.SHARED && inFlight >= MAX_IN_FLIGHT_IF_SHARED)
        || beingChanged.stream().anyMatch(write.draft::touches);
  }

  /** The first write that is waiting, and those behind it that can share its transaction. */
  private List<Write> takeGroup() {
    Write first = waiting.remove();
    List<Write> group = new ArrayList<>(List.of(first));
    long room = session.wire().limit().sharedBytes() - first.bytes;
    long roomForEphemerals = ephemerals().room() - ephemerals().growth(first.draft.steps());
    while (first.kind == Kind.SHARED && group.size() < window && !waiting.isEmpty()) {
      Write next = waiting.peek();
      room -= next.bytes;
      roomForEphemerals -= ephemerals().growth(next.draft.steps());
      boolean fits = room >= 0 && roomForEphemerals >= 0;
      if (next.kind != Kind.SHARED || !fits || next.call.isDone() || mustWait(next)) {
        break;
      }
      group.add(waiting.remove());
    }
    return group;
  }

  private void send(List<Write> group) {
    int expectedVersion = nextVersion++;
    List<Transaction.Step> steps = new ArrayList<>(receipt.bump(expectedVersion));
    int offset = steps.size();
    for (Write write : group) {
      write.expectedVersion = expectedVersion;
      write.call.writeSent();
      steps.addAll(write.draft.steps());
    }
    inFlight++;
    // Only the last write to land leaves its zxid on the receipt, and names are found by that.
    draining = group.get(0).kind == Kind.NAMED || Receipt.isWornOut(expectedVersion);
    Futures.on(
        Futures.attempt(
            () -> {
              long bytes = Requests.checkSize(settings(), steps.subList(offset, steps.size()));
              group.forEach(write -> write.sentBytes = bytes);
              return session.wire().commit(steps, bytes);
            }),
        committed -> {
          confirmedVersion = expectedVersion + 1;
          window = Math.min(window + 1, MAX_IN_FLIGHT);
          onLanded(group, committed, offset);
          onAnswered();
        },
        error -> {
          draining = true;
          onFailed(group, error, offset);
          onAnswered();
        });
  }

  private void onLanded(List<Write> group, Committed committed, int offset) {
    // The receipt's stamp is the transaction's, and so that of each node that it created.
    Optional<Stat> stamp = offset == 0 ? Optional.empty() : committed.stat(0);
    Keepers keepers = Keepers.of(session);
    int from = offset;
    for (Write write : group) {
      stamp.ifPresent(stat -> write.draft.forEachChosen(path -> keepers.onCreated(path, stat)));
      int to = from + write.draft.steps().size();
      write.result.complete(write.draft.forCaller(committed.between(from, to)));
      from = to;
    }
  }

  private void onFailed(List<Write> group, Throwable error, int offset) {
    boolean inDoubt = error instanceof ConnectionLost || error instanceof SessionEnded;
    for (Write write : group) {
      write.inDoubt = inDoubt;
      if (!inDoubt) {
        write.call.writeFailed();
      }
    }
    if (inDoubt || (error instanceof ConflictException conflict && conflict.step() < offset)) {
      unsettled.addAll(group);
      return;
    }
    window = Math.max(1, window / 2);
    failedOnItsOwn = true;
    // A step of a group failed on top of writes that are now undone, so that is nobody's answer.
    group.stream().filter(write -> write.kind == Kind.SHARED).forEach(w -> w.kind = Kind.ALONE);
    Write write = group.get(0);
    if (group.size() > 1) {
      unsettled.addAll(group);
    } else if (!(error instanceof ConflictException conflict)) {
      write.result.completeExceptionally(error);
    } else if (write.draft.amend(conflict.reason(), conflict.step() - offset)) {
      unsettled.add(write);
    } else {
      write.result.completeExceptionally(write.draft.forCaller(conflict, conflict.step() - offset));
    }
  }

  private void onAnswered() {
    inFlight--;
    if (draining && inFlight == 0) {
      draining = false;
      nextVersion = confirmedVersion;
      boolean tamperedWith = !unsettled.isEmpty() && !failedOnItsOwn;
      failedOnItsOwn = false;
      if (tamperedWith
          || Receipt.isWornOut(confirmedVersion)
          || unsettled.stream().anyMatch(write -> write.inDoubt)) {
        pauseFor(() -> receipt.retire().thenAccept(this::settle));
      } else {
        settle(Optional.empty());
      }
    }
    sendMore();
  }

  private void resume() {
    paused = false;
    sendMore();
  }

  /** Decides each unsettled write by the receipt's last stat, if that could be learnt. */
  private void settle(Optional<Stat> last) {
    List<Runnable> verdicts = new ArrayList<>();
    while (!unsettled.isEmpty()) {
      Write write = unsettled.removeLast();
      if (!write.inDoubt) {
        waiting.addFirst(write);
      } else if (last.isEmpty()) {
        verdicts.add(
            () -> write.result.completeExceptionally(receipt.unknown(write.draft.lastPath())));
      } else if (write.expectedVersion < last.get().getVersion()) {
        long zxid = last.get().getMzxid();
        session.wire().limit().onTaken(write.sentBytes);
        verdicts.add(
            () ->
                Futures.relay(
                    LostReply.rebuild(session, write.draft.steps(), write.kind == Kind.NAMED, zxid)
                        .thenApply(write.draft::forCaller),
                    write.result));
      } else {
        write.call.writeFailed();
        waiting.addFirst(write);
      }
    }
    // Last, since a verdict may start new writes, which belong behind those that are sent again.
    Lists.reverse(verdicts).forEach(Runnable::run);
  }
}
