package dev.docent.core.recipe;

import dev.docent.core.Lease;
import dev.docent.core.LeaseLostException;
import dev.docent.core.Node;
import dev.docent.core.Transaction;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * A {@link Lease} as its recipe sees it. The methods of {@code Lease} are for applications'
 * threads; the others are for the loop.
 */
public interface Grant extends Held, Lease {
  /** How a grant ended. */
  enum Ending {
    RELEASED,
    LOST
  }

  /** What makes a grant of a recipe's own design. */
  interface Terms {
    /**
     * Checks that pass only while the grant stands, such as of a name never reused. They are
     * {@linkplain Lease#exportGuard exported} too, so they must not change, and any thread may ask
     * for them.
     */
    Transaction guard();

    /**
     * Whether the guard can be trusted on the present {@link Connection}. Override it, with {@link
     * #confirm}, if a restore could give the guard's names to another.
     */
    default boolean isConfirmed() {
      return true;
    }

    /**
     * Reads whether the grant stands; if so, it is confirmed from then on. The session's commits
     * wait meanwhile, so this must make none.
     */
    default CompletableFuture<Boolean> confirm(Scope scope) {
      return CompletableFuture.completedFuture(true);
    }

    /** Removes the grant's traces from the tree. It is run once, in the grant's session. */
    CompletableFuture<?> giveBack(Scope scope, Ending how);
  }

  /**
   * Ends the grant as lost, unless it has ended.
   *
   * @param why completes "The lease is lost: ..."
   */
  void lose(String why);

  /** What a step fails with once the grant no longer stands. */
  LeaseLostException lostError();

  /** Runs the action when the grant ends, before it is given back. */
  void onEnd(Consumer<Ending> action);

  /** Runs the action once the grant has been given back, or its session has ended. */
  void afterGivenBack(Runnable action);

  /**
   * However the grant ends, gives it back only after the work, which then includes what waits on
   * {@link #whenLost()}.
   */
  void giveBackAfter(Work work);

  /** For a grant of nodes: reports the first one as it is now, and after each change. */
  void onData(Consumer<Node> listener);

  /** For a grant from a line: whether someone was ahead. */
  boolean hadToWait();
}
