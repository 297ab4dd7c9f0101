package dev.docent.core.internal.watch;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import dev.docent.core.internal.session.Session;
import dev.docent.core.recipe.Registration;
import dev.docent.core.recipe.Signal;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Decides when a session's watches are compared with the tree, since a server's silence proves
 * nothing.
 *
 * <ul>
 *   <li>Watches die with their connection, and ZooKeeper's replay goes by the order of zxids, which
 *       a restore upsets. So all are armed afresh on each connection.
 *   <li>A server spends a watch without a word if the client may not read the node at that moment.
 *       So those that have long been quiet are checked, slowly.
 * </ul>
 */
final class Rechecks {
  private static final int MAX_IN_FLIGHT = 512;
  private static final int QUIET_SESSION_TIMEOUTS = 4;
  private static final Duration MAX_QUIET = Duration.ofSeconds(30);
  private static final Duration FOLDER_QUIET = Duration.ofSeconds(2);

  /** Each kind has a queue of its own, so that a large view's checks hold up no others. */
  enum Pace {
    SINGLE,
    /** One of a subtree view's many nodes. */
    BULK,
    /** Under a recursive watch, only a check of its parent finds a child that may not be read. */
    FOLDER
  }

  /** Tells whom it concerns if a read shows a change that they have not heard of. */
  interface Subject {
    Pace pace();

    void check();
  }

  private final Session session;
  private final Map<Pace, Trickle<Subject>> quiet = new EnumMap<>(Pace.class);
  private final Deque<Supplier<CompletableFuture<?>>> unarmed = new ArrayDeque<>();
  private final Signal<Session> rearmed = new Signal<>();
  private int inFlight;
  private boolean rearming;

  Rechecks(Session session) {
    this.session = session;
    for (Pace pace : Pace.values()) {
      quiet.put(
          pace, new Trickle<>(session.kernel().loop(), () -> longestQuiet(pace), Subject::check));
    }
  }

  /** Has the subject checked at its present pace. A check that it already waits for stays. */
  void checkLater(Subject subject) {
    requireNonNull(quiet.get(subject.pace())).add(subject);
  }

  void forget(Subject subject) {
    for (Trickle<Subject> queue : quiet.values()) {
      queue.remove(subject);
    }
  }

  /** Sends those reads in order, in place of any that the last connection left unsent. */
  void rearmAll(List<Supplier<CompletableFuture<?>>> reads) {
    unarmed.clear();
    unarmed.addAll(reads);
    rearming = true;
    sendMore();
  }

  /** Whether changes from before this connection may still be found. */
  boolean isRearming() {
    return rearming;
  }

  /** Runs the action whenever a connection's watches have all been armed and compared. */
  Registration onRearmed(Runnable action) {
    return rearmed.each(unused -> action.run());
  }

  private void sendMore() {
    if (!rearming || !session.isConnected()) {
      return;
    }
    while (inFlight < MAX_IN_FLIGHT && !unarmed.isEmpty()) {
      CompletableFuture<?> read = unarmed.remove().get();
      if (!read.isDone()) {
        inFlight++;
        read.whenComplete(
            (found, error) -> {
              inFlight--;
              sendMore();
            });
      }
    }
    if (inFlight == 0) {
      rearming = false;
      rearmed.fire(session);
    }
  }

  private Duration longestQuiet(Pace pace) {
    return pace == Pace.FOLDER
        ? FOLDER_QUIET
        : Comparators.min(session.timeout().multipliedBy(QUIET_SESSION_TIMEOUTS), MAX_QUIET);
  }
}
