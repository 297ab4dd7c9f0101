package dev.docent.core.internal.runtime;

import dev.docent.core.internal.settings.Settings;
import dev.docent.core.recipe.Registration;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * All that one client takes from the world: time, chance, threads and connections. A simulation
 * supplies its own, and runs the same recipes. Safe on any thread; nothing here blocks.
 */
public interface Platform {
  /** What a member said, or what happened, when it was asked whether it serves clients. */
  record Probe(Verdict verdict, InetSocketAddress resolved, String detail) {
    /** An unclear one may only mean that something on the way does not pass the question on. */
    public enum Verdict {
      SERVING,
      DOWN,
      UNCLEAR,
      /** It is there, but its TLS and the client's do not fit. */
      MISMATCHED
    }
  }

  /** Monotonic nanoseconds, never negative. */
  long now();

  /** Milliseconds since 1970, which may jump either way. */
  long wallMillis();

  /** Do not keep it: it may belong to the calling thread. */
  RandomGenerator random();

  /** A size at which an algorithm changes its ways. A simulation may make it tiny, down to 1. */
  default int threshold(int usual) {
    return usual;
  }

  /** An id that no other process will draw. */
  UUID newId();

  /** What others see as the holder of this process's locks, unless the client has a name. */
  String processName();

  /** Runs a brief task after a delay. Recipes use {@link Loop#schedule}. */
  Registration schedule(Duration delay, Runnable task);

  /** Runs user code that is usually brief, in no particular order. A task may block. */
  Executor callbacks();

  /** Runs user code that takes long, each task at once on a thread to itself. */
  Executor workers();

  /**
   * Throws if the calling thread must not wait for the client, as a simulation's must not.
   *
   * @param what completes "Cannot wait to ..."
   */
  void checkMayBlock(String what);

  /** Asks a member whether it serves clients. A silent one never answers: cancel the probe. */
  Registration probe(Settings settings, InetSocketAddress member, Consumer<Probe> answer);

  /**
   * Makes one attempt to connect to one member. Cancelling hangs up, and leaves the session alone.
   *
   * @param resume the session to carry on, or null for a new one
   */
  Registration connect(
      Settings settings,
      InetSocketAddress member,
      Duration sessionTimeout,
      Driver.@Nullable SessionKey resume,
      Driver.Listener listener);

  /** Drops the timers, and lets idle threads go. Callbacks still run. */
  void close();
}
