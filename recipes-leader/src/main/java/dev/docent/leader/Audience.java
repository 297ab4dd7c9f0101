package dev.docent.leader;

import dev.docent.core.Subscription;
import dev.docent.core.recipe.Mailbox;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.Registration;
import dev.docent.core.recipe.Signal;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A latch's listeners, whose calls are the work of its terms. */
final class Audience implements Role {
  private static final Logger LOG = LoggerFactory.getLogger(Audience.class);

  private final String path;
  private final Signal<Consumer<Hearer>> events = new Signal<>();
  private @Nullable Consumer<Hearer> forNewcomers;

  Audience(String path) {
    this.path = path;
  }

  /** Safe on any thread. */
  Subscription add(Recipes recipes, LeaderLatchListener listener) {
    Hearer hearer = new Hearer(listener, recipes.newMailbox(), new AtomicBoolean(true));
    CompletableFuture<Registration> added =
        CompletableFuture.supplyAsync(() -> admit(hearer), recipes.loop());
    return () -> {
      // The mailbox stays open, since a term waits for each call that it put there.
      hearer.subscribed.set(false);
      added.thenAcceptAsync(Registration::cancel, recipes.loop());
    };
  }

  @Override
  public void serve(Term term) {
    announce(hearer -> hearer.hearIn(term, listener -> lead(term, listener)));
    term.grant.onEnd(
        how -> {
          forNewcomers = null;
          events.fire(hearer -> hearer.hearIn(term, LeaderLatchListener::notLeader));
        });
  }

  @Override
  public void onFailure(RuntimeException error) {
    announce(
        hearer -> hearer.mailbox.execute(() -> hearer.hear(listener -> listener.onFailure(error))));
  }

  private Registration admit(Hearer hearer) {
    if (forNewcomers != null) {
      forNewcomers.accept(hearer);
    }
    return events.each(event -> event.accept(hearer));
  }

  private void announce(Consumer<Hearer> event) {
    forNewcomers = event;
    events.fire(event);
  }

  private void lead(Term term, LeaderLatchListener listener) {
    try {
      listener.isLeader(term.grant);
    } catch (Throwable e) {
      LOG.error("A listener's isLeader at {} threw, which ends the term", path, e);
      term.finish(true);
    }
  }

  private record Hearer(LeaderLatchListener listener, Mailbox mailbox, AtomicBoolean subscribed) {
    void hearIn(Term term, Consumer<LeaderLatchListener> call) {
      term.work.run(mailbox, () -> hear(call));
    }

    void hear(Consumer<LeaderLatchListener> call) {
      if (subscribed.get()) {
        call.accept(listener);
      }
    }
  }
}
