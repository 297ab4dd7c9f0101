package dev.docent.leader;

import static java.util.Objects.requireNonNull;

import dev.docent.core.DocentClient;
import dev.docent.core.recipe.Layout;

/**
 * A candidate that runs a task while it leads, and stands again when the task ends, unless told to
 * {@link #leadOnce()}. It can stand in one election with Curator's selector, whose default is the
 * opposite.
 *
 * <p>A loss interrupts the task. So do {@link #resign()}, {@link #handOverTo}, {@link #close()} and
 * closing the client, after which its lease stays valid for at most five seconds more. One selector
 * never runs two tasks at once, and rests for a second after one that returned within a second.
 *
 * <p>See {@link Candidate} for guarantee, cost and failure.
 */
public final class LeaderSelector extends Candidate {
  /** Stands under the client's name, once started. */
  public LeaderSelector(DocentClient client, String path, LeaderSelectorListener listener) {
    this(client, path, client.recipes().clientName(), listener);
  }

  /** Nothing is sent until it is started. Missing nodes of the path are created as containers. */
  public LeaderSelector(
      DocentClient client, String path, String id, LeaderSelectorListener listener) {
    super(
        client,
        path,
        Layout.SELECTOR,
        id,
        new TaskRunner(client.recipes(), path, requireNonNull(listener, "listener")));
  }

  /**
   * Has it stay out of the race once its task has run, however that ended, until {@link
   * #requeue()}. Call it before {@link #start()}, or from the task to make this term the last. It
   * keeps standing through failures until the task has begun.
   */
  public void leadOnce() {
    setAlwaysRequeues(false);
  }

  /** Has it stand again after every term, which is the default. */
  public void autoRequeue() {
    setAlwaysRequeues(true);
  }

  /**
   * Has a selector that leads once stand for one more term, after the present one if it is leading.
   *
   * @return false if it was going to anyway
   * @throws IllegalStateException if it is not started, or is closed
   */
  public boolean requeue() {
    return locally(Candidacy::requeue);
  }
}
