package dev.docent.leader;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.docent.core.DocentClient;
import dev.docent.core.Lease;
import dev.docent.core.LeaseLostException;
import dev.docent.core.recipe.Layout;
import dev.docent.core.recipe.Line;
import dev.docent.core.recipe.Operation;
import dev.docent.core.recipe.Recipes;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/**
 * A candidate for leadership: what {@link LeaderLatch} and {@link LeaderSelector} have in common.
 * Any thread may use it.
 *
 * <p><b>Guarantee:</b> candidates lead in the order that they stood. Leadership is a {@link Lease}
 * whose token is the term, so at most one candidate's is valid, and terms rise. While the session
 * lasts, the next term begins only when this one's task or listeners have returned, whichever of
 * the candidate, its lease and its client is closed. Those closes wait for that, up to the
 * {@linkplain #setStopTimeout stop timeout}. Called from the task or a listener, they return at
 * once and take effect when it has returned.
 *
 * <p><b>Cost:</b> a leader's going wakes one candidate, however many there are.
 *
 * <p><b>Failure:</b> a reconnect within the session keeps the term, or the place in line. After any
 * loss the candidate stands again by itself. It stops only when closed or {@linkplain
 * LeaderSelector#leadOnce told to}, or with an error that is reported: its client was closed, or
 * the ensemble refuses its first node.
 */
public abstract sealed class Candidate implements AutoCloseable
    permits LeaderLatch, LeaderSelector {
  private final Recipes recipes;
  private final String path;
  private final String id;
  private final Candidacy candidacy;
  private final LeaderObserver observer;

  Candidate(DocentClient client, String path, Layout layout, String id, Role role) {
    this.recipes = client.recipes();
    this.path = path;
    this.id = requireNonNull(id, "id");
    this.observer = new LeaderObserver(client, path);
    this.candidacy = new Candidacy(recipes, new Line(path, layout, "leader"), id, role);
  }

  /**
   * Enters the race, without waiting for the ensemble.
   *
   * @throws IllegalStateException if it was started or closed before
   */
  public void start() {
    locally(
        race -> {
          race.start();
          return true;
        });
  }

  /**
   * Sets how long an ending term waits for its task or listeners before the next may begin anyway.
   * The default is one minute.
   */
  public void setStopTimeout(Duration timeout) {
    checkArgument(
        !timeout.isNegative(), "The stop timeout must not be negative, but is %s", timeout);
    candidacy.stopTimeout = Duration.ofNanos(NANOSECONDS.convert(timeout));
  }

  /** What others see this candidate as. */
  public String id() {
    return id;
  }

  /** Whether this candidate's lease is valid now. Answered locally. */
  public boolean hasLeadership() {
    return leadership().isPresent();
  }

  /** The lease of the current term, while it is valid. Closing it is a resignation. */
  public Optional<Lease> leadership() {
    return candidacy.term().map(term -> term.grant);
  }

  /**
   * Ends the term, so that the next in line leads, and stands again at the back. It returns as
   * {@link #close()} does.
   *
   * @return whether this candidate was leading
   */
  public boolean resign() {
    return resignation().awaitUninterruptibly();
  }

  public CompletableFuture<Boolean> resignAsync() {
    return resignation().async();
  }

  /**
   * Resigns in favour of the candidate with that id. Those who stood ahead of it go to the back.
   *
   * @return false, with the term unbroken, if nobody else stands under that id
   * @throws LeaseLostException if this candidate is not leading
   */
  public boolean handOverTo(String successorId) throws InterruptedException {
    return handOver(successorId).await();
  }

  public CompletableFuture<Boolean> handOverToAsync(String successorId) {
    return handOver(successorId).async();
  }

  /**
   * Sets {@link Leader#address()} for the rest of this term. Call it once you are ready to serve.
   *
   * @throws LeaseLostException if this candidate is not leading
   */
  public void publish(String address) throws InterruptedException {
    publication(address).await();
  }

  public CompletableFuture<Void> publishAsync(String address) {
    return publication(address).async();
  }

  /** See {@link LeaderObserver#leader()}. */
  public Optional<Leader> leader() throws InterruptedException {
    return observer.leader();
  }

  /** See {@link LeaderObserver#participants()}. */
  public List<Participant> participants() throws InterruptedException {
    return observer.participants();
  }

  /** A view of this candidate's election, for watching it and for async reads. */
  public LeaderObserver observer() {
    return observer;
  }

  /**
   * Leaves the race for good. Returns once the term's work has ended and, unless disconnected, the
   * ensemble has committed that. Closing twice is harmless.
   */
  @Override
  public void close() {
    withdrawal().awaitUninterruptibly();
  }

  public CompletableFuture<Void> closeAsync() {
    return withdrawal().async();
  }

  @Override
  public String toString() {
    return candidacy.toString();
  }

  /** Runs a step that sends nothing and waits for nothing. */
  boolean locally(Predicate<Candidacy> step) {
    return recipes
        .operation("stand at " + path, scope -> completedFuture(step.test(candidacy)))
        .awaitUninterruptibly();
  }

  void setAlwaysRequeues(boolean always) {
    recipes.loop().execute(() -> candidacy.setAlwaysRequeues(always));
  }

  Operation<Lease> election() {
    return recipes
        .<Lease>operation(
            "lead at " + path, scope -> candidacy.awaitTerm(scope).thenApply(term -> term.grant))
        .withoutDeadline();
  }

  private Operation<Boolean> resignation() {
    boolean fromWithin = candidacy.isCalledByItsWork();
    return recipes
        .operation("resign at " + path, scope -> candidacy.resign(fromWithin))
        .withoutDeadline()
        .evenIfClosed();
  }

  private Operation<Boolean> handOver(String successorId) {
    requireNonNull(successorId, "successorId");
    boolean fromWithin = candidacy.isCalledByItsWork();
    return recipes
        .operation(
            "hand over at " + path, scope -> candidacy.handOverTo(successorId, scope, fromWithin))
        .within(recipes.operationTimeout().plus(candidacy.stopTimeout));
  }

  private Operation<Void> publication(String address) {
    requireNonNull(address, "address");
    return recipes.operation(
        "publish an address for " + path, scope -> candidacy.requireTerm().publish(scope, address));
  }

  private Operation<Void> withdrawal() {
    boolean fromWithin = candidacy.isCalledByItsWork();
    return recipes
        .operation("withdraw from " + path, scope -> candidacy.withdraw(scope, fromWithin))
        .withoutDeadline()
        .evenIfClosed();
  }
}
