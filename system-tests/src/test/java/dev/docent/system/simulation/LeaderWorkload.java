package dev.docent.system.simulation;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.Lease;
import dev.docent.core.LeaseLostException;
import dev.docent.core.Node;
import dev.docent.core.RefusedException;
import dev.docent.core.TreeChange;
import dev.docent.core.recipe.ZPaths;
import dev.docent.leader.Candidate;
import dev.docent.leader.Leader;
import dev.docent.leader.LeaderLatch;
import dev.docent.leader.LeaderLatchListener;
import dev.docent.leader.LeaderSelector;
import dev.docent.leader.LeaderSelectorListener;
import dev.docent.simulation.Commit;
import dev.docent.simulation.Fault;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Latches and selectors stand in one election, resign, hand over and publish, while each watches
 * the leader. In the end every candidate leads again, and every watch shows the true leader.
 */
final class LeaderWorkload extends LockWorkload {
  private static final String PATH = "/election/e";

  private final List<Entrant> entrants = new ArrayList<>();
  private final int selectorsInTen = run.anyOf(0, 0, 4, 10);
  private final Fact<Optional<Long>> term =
      new Fact<>(run, "the term", () -> firstInLine().map(node -> node.stat().getCzxid()));

  private final class Entrant implements LeaderLatchListener, LeaderSelectorListener {
    final Actor actor;
    final Candidate candidate;
    long standingSince = run.now();
    long ledAt = -1;
    long token;
    boolean leading;
    boolean failed;

    /** For a selector that leads once: how many more terms it has asked for. */
    Integer termsLeft;

    Optional<Leader> watched = Optional.empty();

    Entrant(Actor actor) {
      this.actor = actor;
      if (random.nextInt(10) < selectorsInTen) {
        LeaderSelector selector = new LeaderSelector(actor.client, PATH, actor.toString(), this);
        if (random.nextInt(3) == 0) {
          selector.leadOnce();
          termsLeft = 1;
        }
        candidate = selector;
      } else {
        LeaderLatch latch = new LeaderLatch(actor.client, PATH, actor.toString());
        actor.closeLater(latch.addListener(this));
        candidate = latch;
      }
    }

    @Override
    public void takeLeadership(Lease leadership) {
      run.check(termsLeft == null || --termsLeft >= 0, () -> actor + " leads without asking");
      beginTerm(leadership);
    }

    @Override
    public void isLeader(Lease leadership) {
      run.check(!leading, () -> actor + " is told twice in a row that it leads");
      leading = true;
      beginTerm(leadership);
    }

    @Override
    public void notLeader() {
      run.check(leading, () -> actor + " is told of the end of a term that never began");
      actor.note(() -> "no longer leads");
      leading = false;
    }

    @Override
    public void onFailure(RuntimeException error) {
      failed = true;
      run.check(
          !actor.isOpen()
              || (error instanceof RefusedException
                  && ledAt < 0
                  && run.hasSuffered(Fault.LOCKED_NODE)),
          () -> actor + " left the race: " + error);
    }

    private void beginTerm(Lease leadership) {
      actor.note(() -> "leads in term " + leadership.token());
      holders.granted(actor, leadership, PATH, true, standingSince);
      ledAt = run.now();
      token = leadership.token();
      standingSince = ledAt;
    }

    boolean isStanding() {
      return actor.isOpen() && !failed && (termsLeft == null || termsLeft > 0);
    }

    CompletableFuture<?> requeue() {
      if (actor.isOpen()
          && !failed
          && candidate instanceof LeaderSelector selector
          && selector.requeue()) {
        termsLeft++;
      }
      return completedFuture(null);
    }
  }

  LeaderWorkload(Run run) {
    super(run);
    tree.onCommit(this::checkThatWorkHasEnded);
  }

  @Override
  Step open(Actor actor) {
    Entrant entrant = new Entrant(actor);
    Candidate candidate = entrant.candidate;
    entrants.add(entrant);
    actor.closeWith(candidate::closeAsync);
    actor.closeLater(candidate.observer().watch(leader -> entrant.watched = leader));
    candidate.start();
    return actor.oneOf(
        () -> actor.call("resign", candidate.resignAsync()),
        () -> awaitAndWrite(entrant),
        () -> asLeader(actor, "publish", candidate.publishAsync(actor.newValue())),
        () -> handOver(actor, candidate),
        entrant::requeue,
        () -> readLeader(actor, candidate));
  }

  @Override
  void verify(Actor actor) {
    long began = run.now();
    run.eventuallyNone(
        "candidates never lead again",
        () -> {
          entrants.stream()
              .filter(entrant -> entrant.leading && entrant.actor.isOpen())
              .forEach(entrant -> entrant.candidate.resignAsync());
          return entrants.stream()
              .filter(entrant -> entrant.isStanding() && entrant.ledAt < began)
              .map(entrant -> entrant.actor)
              .toList();
        });
    run.eventuallyNone(
        "watches do not show the leader",
        () ->
            entrants.stream()
                .filter(e -> e.actor.isOpen() && !e.watched.map(Leader::term).equals(term.now()))
                .map(entrant -> entrant.actor + " sees " + entrant.watched)
                .toList());
  }

  /** A latch gives its node up only once its listener has heard that the term is over. */
  private void checkThatWorkHasEnded(Commit commit) {
    for (TreeChange change : commit.changes()) {
      if (commit.cause() == Commit.Cause.CLIENT
          && change instanceof TreeChange.Removed
          && ZPaths.parent(change.node().path()).equals(PATH)
          && !run.wasRestoredSince(0)) {
        long token = change.node().stat().getCzxid();
        run.check(
            entrants.stream().noneMatch(e -> e.leading && e.token == token && e.actor.isOpen()),
            () -> "term " + token + " passed on before its listener had heard of its end");
      }
    }
  }

  private CompletableFuture<?> awaitAndWrite(Entrant entrant) {
    if (!(entrant.candidate instanceof LeaderLatch latch) || entrant.failed) {
      return completedFuture(null);
    }
    Actor actor = entrant.actor;
    return Outcome.allowing(
        error -> error instanceof LeaseLostException || entrant.failed,
        actor
            .waitFor("await", latch.awaitAsync())
            .thenCompose(
                leadership ->
                    actor.pause().thenCompose(v -> holders.useAndClose(actor, leadership))));
  }

  private CompletableFuture<?> handOver(Actor actor, Candidate candidate) {
    String successor = entrants.get(random.nextInt(entrants.size())).candidate.id();
    return asLeader(actor, "hand over to " + successor, candidate.handOverToAsync(successor));
  }

  private CompletableFuture<?> readLeader(Actor actor, Candidate candidate) {
    return actor
        .call("leader", candidate.observer().leaderAsync())
        .thenApply(leader -> leader.map(Leader::term))
        .thenAccept(term.duringCall());
  }

  private CompletableFuture<?> asLeader(Actor actor, String what, CompletableFuture<?> call) {
    return Outcome.allowing(LeaseLostException.class, actor.call(what, call));
  }

  private Optional<Node> firstInLine() {
    return tree.subtree(PATH).stream()
        .skip(1)
        .min(Comparator.comparing(node -> node.name().substring(node.name().length() - 10)));
  }
}
