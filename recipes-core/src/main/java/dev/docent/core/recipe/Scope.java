package dev.docent.core.recipe;

import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.Transaction;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;

/**
 * One run of a {@link Body}, and all that it may ask of the ensemble.
 *
 * <p><b>It owns what it obtains.</b> Watches, timers and nodes go when the scope ends, as it does
 * with its body's result, its deadline, a cancel or the client's close. Later steps of an ended
 * scope fail without being sent.
 *
 * <p><b>It starts again rather than go on from what is no longer true:</b> when its session ends,
 * when a grant that it holds is lost, or when a {@link Guard} that it obtained fails a write. A
 * scope in which a {@link #commit} may have landed never does; the step fails instead.
 *
 * <p><b>Requests</b> leave at once and in order, and are seen through reconnects. So steps that do
 * not wait for each other share a round trip. A node that may not be read is an error, never
 * missing.
 */
public interface Scope {
  Recipes recipes();

  CompletableFuture<Optional<Node>> get(String path);

  CompletableFuture<Optional<Stat>> stat(String path);

  CompletableFuture<Optional<Listing>> children(String path);

  CompletableFuture<Optional<Permissions>> permissions(String path);

  /** Reads any number of small nodes, a hundred to a request, in one round trip. */
  CompletableFuture<List<Optional<Node>>> getEach(List<String> paths);

  /** Reads one state of the tree in one request. */
  CompletableFuture<Seen> read(Query query);

  /** After this, reads see every write that anyone completed before it. It costs a write. */
  CompletableFuture<Void> catchUp();

  /** The reads that follow see what the member's leader had. It costs no round trip. */
  void sync();

  /** The present connection of this scope's session, once there is one. */
  CompletableFuture<Connection> connection();

  /** Reads and watches. The watches last until one of them fires, or the scope ends. */
  CompletableFuture<Watched> watch(Query query);

  /** Waits for a state of the tree that {@code ready} accepts. It watches only if it must wait. */
  CompletableFuture<Seen> until(Query query, Predicate<Seen> ready);

  /** Waits until the node is missing, or has been deleted even for a moment. */
  default CompletableFuture<Void> untilGone(String path) {
    return untilGone(path, node -> true);
  }

  /** The same, but a node that {@code counts} refuses is as good as gone. */
  CompletableFuture<Void> untilGone(String path, Predicate<Node> counts);

  /** Waits for someone else: for the signal's next value. */
  <T> CompletableFuture<T> next(Signal<T> signal);

  CompletableFuture<Void> pause(Duration delay);

  /**
   * Waits in line until nobody blocks this contender, and queues again if its node is deleted
   * first. The token is the node's {@code czxid}.
   *
   * @param label goes into the node's name, so that a listing shows it; usually empty
   */
  default CompletableFuture<Grant> line(Line line, String label, boolean shared, byte[] data) {
    return line(line, label, shared, data, () -> {});
  }

  /** The same, and it runs {@code onPlaced} whenever its node has been created. */
  CompletableFuture<Grant> line(
      Line line, String label, boolean shared, byte[] data, Runnable onPlaced);

  /** Takes an exclusive place in line without waiting, and reads right behind that. */
  CompletableFuture<Entered> enter(Line line, String label, byte[] data, Query behind);

  /**
   * Reads a node so that a write can be tied to that very node, and not to another at its path.
   *
   * <p><b>Cost:</b> a write, but one round trip. Until the pin is spent, the node cannot be
   * deleted.
   *
   * @param label starts the name of the pin, an ephemeral child; an id and a sequence number follow
   */
  default CompletableFuture<Pinned> pin(String path, String label) {
    return pin(path, label, Query.data(path));
  }

  /** The same, with a query that includes the node's data. It may list the pins too. */
  CompletableFuture<Pinned> pin(String path, String label, Query behind);

  /**
   * Commits steps that begin by creating ephemeral nodes whose names are never reused, and grants
   * those. The names prove whether it landed. If a guard that rests on a version turns out to have
   * met another node, the claim is undone.
   *
   * @param kind its name in metrics
   */
  CompletableFuture<Grant> claim(String kind, Transaction steps, Guard... given);

  /** As {@link #claim}, for a grant that carries on from another under the same token. */
  CompletableFuture<Grant> claimAfter(Grant earlier, String kind, Transaction steps);

  /**
   * Begins a grant on terms of the recipe's own, in this scope's session. Unless it rests on other
   * grants, wait for {@link #whenLeasesLast()} first.
   *
   * @param path what is owned, for messages
   */
  Grant grant(String kind, String path, long token, Grant.Terms terms);

  /**
   * As {@link #grant}, for a scope that serves others. It does not own the grant, so the recipe
   * must release that.
   *
   * @param waited for metrics
   */
  Grant grantFor(Duration waited, String kind, String path, long token, Grant.Terms terms);

  /** Comes before the first request, which is then made in the session of those nodes. */
  void joinSessionOf(Held held);

  /** How many more ephemeral nodes with paths of that length this scope's session may own. */
  int roomForEphemerals(String path);

  /** The most that callers should pack into one transaction. It falls if the servers take less. */
  long safeBatchBytes();

  /** Completes when a lease would last, which is usually at once. */
  CompletableFuture<Void> whenLeasesLast();

  /**
   * Lets nodes outlive this scope and those around it, provided that each succeeds and the caller
   * gets the result.
   */
  <H extends Held> H keep(H held);

  /**
   * Applies a transaction once, in order with the session's other commits, and only if all the
   * guards hold. It creates the parents that its steps ask for, and keeps data that it stores on a
   * container. It is not sent after the scope has ended.
   *
   * @return a future that fails with {@link dev.docent.core.OutcomeUnknownException} if the session
   *     ends before it is known whether the write landed
   */
  CompletableFuture<Committed> commit(Transaction steps, Guard... given);

  /**
   * A cheaper {@link #commit}, for steps on nodes that the recipe made itself and never as
   * containers. It does not look for the names of sequential nodes if the reply is lost.
   */
  default CompletableFuture<Committed> commitOwn(Transaction steps, Guard... given) {
    return commitOwn(steps, new Transaction(), given);
  }

  /** The same, with an application's steps behind the recipe's. */
  CompletableFuture<Committed> commitOwn(Transaction steps, Transaction alongside, Guard... given);

  /** As {@link #commitOwn}, but it finds the names, and no write is pipelined behind it. */
  CompletableFuture<Committed> commitOwnNamed(Transaction steps, Guard... given);

  /**
   * Comes before storing data, other than by {@link #commit}, in a node that was read: if that may
   * be a container, it is kept from being reaped. It is usually complete at once.
   */
  CompletableFuture<Void> keepData(Node read);

  /**
   * Says that another scope is about to write on this one's behalf, so that a missed deadline is an
   * unknown outcome. Cancel it if that write certainly had no effect.
   */
  Registration writingElsewhere();

  /** Whether a missed deadline would now be an unknown outcome. */
  boolean mayHaveWritten();

  /**
   * Sends steps that are harmless to repeat until they are answered, even after the scope has
   * ended. A conflict may mean that they have landed already. It holds up no other write.
   */
  CompletableFuture<Committed> tidy(Transaction steps);

  /**
   * Sends steps once, for a recipe that can find out by itself whether they landed. If the reply is
   * lost, it fails with {@link dev.docent.core.OutcomeUnknownException}. It does not count as a
   * commit: unless the recipe says {@link #writingElsewhere()}, the scope may start again, and a
   * missed deadline reports no change.
   */
  CompletableFuture<Committed> send(Transaction steps);

  /** Deletes a node whose name is never reused, unless it has gone, as {@link #tidy} would. */
  CompletableFuture<Void> remove(String path);

  /** Deletes a node and all below it, one by one, nodes that appear meanwhile included. */
  CompletableFuture<Void> removeSubtree(String path);

  /** As {@link dev.docent.core.Nodes#setAcl(String, List, int)}. No guard can cover it. */
  CompletableFuture<Void> setAcl(String path, List<ACL> acl, int aclVersion);

  /** Creates a node unless it is there, and its parents as the options say. */
  CompletableFuture<Void> ensure(String path, byte[] data, NodeOptions options);

  /** Runs a body in a scope within this one, which can start again by itself. */
  <T> CompletableFuture<T> attempt(Body<T> body);

  /** As {@link #attempt}, and it also starts again when the connection breaks. */
  <T> CompletableFuture<T> attemptUnbroken(Body<T> body);

  /** Repeats {@link #attempt} until the body finds something. */
  <T> CompletableFuture<T> repeatUntil(Body<Optional<T>> body);

  /** Ends this scope and runs its body again, commits or not. Return the result from the step. */
  <T> CompletableFuture<T> restart();

  /**
   * False if the caller has no time to wait for others. The waits of this interface ask by
   * themselves. Ask only when about to wait, and {@link #giveUp()} if told no: a call that has
   * never been told yes outlasts a short time limit, so that it gets whatever no time at all would.
   */
  boolean mayWait();

  /** What {@link #mayWait()} would say now, for choosing a way rather than starting to wait. */
  boolean hasTime();

  /** Ends the call as its deadline would. Return the result from the step. */
  <T> CompletableFuture<T> giveUp();

  /** Has a {@link #giveUp()} in this scope run the action instead, such as {@link #restart()}. */
  void insteadOfGivingUp(Runnable action);

  /** Lets the error of a missed deadline name what the call was waiting for, if anything. */
  void explainDelay(Supplier<Optional<String>> obstacle);

  /** Lets work that is done in parts add how far it got to any error, a missed deadline's too. */
  void explainFailure(UnaryOperator<Throwable> explanation);

  /** Runs the action when the scope ends for any reason; at once if it has. */
  Registration onEnd(Runnable action);

  boolean isOver();

  /** Completes as the work does, or quietly as soon as there is no connection to wait on. */
  CompletableFuture<Void> whileConnected(CompletableFuture<?> work);

  /** The session's one object of a type, for state that all of a recipe's objects share. */
  <T> CompletableFuture<T> shared(Class<T> type, Supplier<T> first);
}
