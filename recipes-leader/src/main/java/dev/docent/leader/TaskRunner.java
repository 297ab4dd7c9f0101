package dev.docent.leader;

import dev.docent.core.Lease;
import dev.docent.core.LeaseLostException;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Recipes;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a selector's task once in each term, on a thread to itself. */
final class TaskRunner implements Role {
  private static final Logger LOG = LoggerFactory.getLogger(TaskRunner.class);

  /** A task that only polls its lease never notices an interrupt, so the lease ends too. */
  private static final Duration LEASE_AFTER_INTERRUPT = Duration.ofSeconds(5);

  private final Recipes recipes;
  private final String path;
  private final LeaderSelectorListener listener;
  private @Nullable Run latest;

  TaskRunner(Recipes recipes, String path, LeaderSelectorListener listener) {
    this.recipes = recipes;
    this.path = path;
    this.listener = listener;
  }

  @Override
  public void serve(Term term) {
    Run run = new Run(term);
    latest = run;
    term.work.run(recipes.workers(), run::runTask);
    term.grant.onEnd(how -> run.interrupt());
  }

  @Override
  public CompletableFuture<?> windUp() {
    Run run = latest;
    if (run == null || !run.term.grant.isValid()) {
      return Futures.done();
    }
    run.windingUp = true;
    run.interrupt();
    CompletableFuture<Void> over = Futures.pending();
    over.thenRun(recipes.schedule(LEASE_AFTER_INTERRUPT, () -> over.complete(null))::cancel);
    Futures.relay(run.term.work.whenEnded(), over);
    return over;
  }

  @Override
  public void onFailure(RuntimeException error) {
    recipes.newMailbox().execute(() -> listener.onFailure(error));
  }

  private final class Run {
    final Term term;

    /** Whoever set this ends the lease, as a release or as a loss. */
    volatile boolean windingUp;

    private @Nullable Thread running;
    private boolean toldToStop;

    Run(Term term) {
      this.term = term;
    }

    /** Once at most, so that the task's clean-up is left in peace, and not if it asked to stop. */
    synchronized void interrupt() {
      // The loop runs on its caller's thread.
      boolean asked = term.work.includesCaller() || term.endedByItsWork;
      if (running != null && !toldToStop && !asked) {
        running.interrupt();
      }
      toldToStop = true;
    }

    private synchronized boolean takeThread() {
      running = Thread.currentThread();
      return !toldToStop;
    }

    /** The thread goes on to other work, which must not get this task's interrupt. */
    private synchronized void leaveThread() {
      running = null;
      Thread.interrupted();
    }

    void runTask() {
      Lease leadership = term.grant;
      boolean threw = false;
      try {
        if (takeThread() && leadership.isValid()) {
          listener.takeLeadership(leadership);
        } else {
          term.wasMissed = true;
        }
      } catch (Throwable e) {
        boolean expected =
            (windingUp || !leadership.isValid())
                && (e instanceof InterruptedException || e instanceof LeaseLostException);
        if (!expected) {
          LOG.error("The leader's task at {} threw, which ends its term", path, e);
          threw = true;
        }
      }
      leaveThread();
      if (!windingUp) {
        term.finish(threw);
      }
    }
  }
}
