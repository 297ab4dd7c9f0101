package dev.docent.config;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.Codec;
import dev.docent.core.DocentClient;
import dev.docent.core.OutcomeUnknownException;
import dev.docent.core.PartlyStoredException;
import dev.docent.core.Subscription;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Operation;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.ZPaths;
import dev.docent.core.recipe.parts.LogAppender;
import dev.docent.core.recipe.parts.SegmentedLog;
import dev.docent.core.recipe.parts.Subscriptions;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Publish and subscribe, for subscribers who need every message rather than the latest state. One
 * object may serve any number of threads, and needs no closing.
 *
 * <p><b>Guarantee:</b> all subscribers hear the same messages in the same order, each once, through
 * reconnects and expiries. The messages of one topic object keep the order of their calls. A topic
 * keeps a bounded number, and a subscriber who falls behind that is {@linkplain TopicListener#onGap
 * told}.
 */
public final class Topic<T> {
  private static final int MAX_RETENTION = 100_000;

  private final Recipes recipes;
  private final TopicTree tree;
  private final Codec<T> codec;
  private final TopicGate gate;
  private final LogAppender appender;

  /** Nothing is sent until it is used. The first publish creates the topic's nodes. */
  public Topic(DocentClient client, String path, Codec<T> codec) {
    this.recipes = client.recipes();
    this.tree = new TopicTree(ZPaths.checkedBelowRoot(path));
    this.codec = requireNonNull(codec, "codec");
    TopicGate own = new TopicGate(tree, recipes);
    this.gate = own;
    this.appender = new LogAppender(recipes, wake -> own);
  }

  /**
   * Stores a message of at most 256 KiB, once even if a reply is lost.
   *
   * <p><b>Cost:</b> one round trip, and a few more for one message in a hundred. Concurrent
   * publishes share transactions.
   *
   * @throws OutcomeUnknownException if the session or the time ran out with the message on its way
   */
  public TopicPosition publish(T message) throws InterruptedException {
    return publishing(List.of(message)).await();
  }

  public CompletableFuture<TopicPosition> publishAsync(T message) {
    return publishing(List.of(message)).async();
  }

  /**
   * Stores messages in order, and returns the last one's position. Up to 1,000 of them, 256 KiB in
   * all, are stored together or not at all.
   *
   * @throws PartlyStoredException if a larger batch stopped part of the way; it says where
   */
  public TopicPosition publishAll(Collection<? extends T> messages) throws InterruptedException {
    return publishing(messages).await();
  }

  public CompletableFuture<TopicPosition> publishAllAsync(Collection<? extends T> messages) {
    return publishing(messages).async();
  }

  /** Delivers every message that is published after this call returns. */
  public Subscription subscribe(TopicListener<T> listener) throws InterruptedException {
    return subscribe(end(), listener);
  }

  /**
   * Delivers the message at that position and all later ones. It returns at once, even while
   * disconnected, and needs only permission to read.
   *
   * <p><b>Cost:</b> one watch. One read for a lone message of up to 4 KiB, and two for a larger one
   * or a burst of up to a hundred.
   */
  public Subscription subscribe(TopicPosition from, TopicListener<T> listener) {
    requireNonNull(from, "from");
    requireNonNull(listener, "listener");
    return Subscriptions.subscribe(
        recipes,
        mailbox -> new TopicReader<>(recipes, tree, codec, from, listener, mailbox).start());
  }

  /** The position that the next message will have. */
  public TopicPosition end() throws InterruptedException {
    return recipes.operation("find the end of " + tree.path(), this::end).await();
  }

  /** How many of the latest messages are sure to be kept: 10,000 unless it has been set. */
  public int retention() throws InterruptedException {
    return recipes
        .operation("read the retention of " + tree.path(), tree::read)
        .await()
        .map(TopicTree.Header::retention)
        .orElse(TopicTree.DEFAULT_RETENTION);
  }

  /**
   * Sets the retention for all publishers, from 1 to 100,000 messages. Older ones are dropped a
   * hundred at a time: now, and as new ones arrive.
   */
  public void setRetention(int messages) throws InterruptedException {
    checkArgument(
        messages >= 1 && messages <= MAX_RETENTION,
        "The retention must be from 1 to %s messages, not %s",
        MAX_RETENTION,
        messages);
    recipes
        .operation("set the retention of " + tree.path(), scope -> setRetention(scope, messages))
        .await();
  }

  /** Trims at once, since a topic that has filled its quota takes no publish that would. */
  private CompletableFuture<Void> setRetention(Scope scope, int messages) {
    Transaction set = new Transaction().set(tree.header(), TopicTree.headerWith(messages));
    return tree.open(scope)
        .thenCompose(unused -> scope.commitOwn(set))
        .thenCompose(unused -> scope.attemptUnbroken(inner -> trim(inner, messages)));
  }

  private CompletableFuture<Void> trim(Scope scope, int retention) {
    return scope
        .connection()
        .thenCompose(
            on ->
                tree.log()
                    .tail(scope)
                    .thenCompose(
                        tail ->
                            Futures.discard(
                                tree.trim(
                                    scope,
                                    on,
                                    new TopicTree.Header(tail.logId(), retention),
                                    tail.position()))));
  }

  private CompletableFuture<TopicPosition> end(Scope scope) {
    return tree.read(scope)
        .thenCompose(
            header ->
                header.isEmpty()
                    ? completedFuture(new TopicPosition(0, 0))
                    : scope.attemptUnbroken(tree::end));
  }

  private Operation<TopicPosition> publishing(Collection<? extends T> messages) {
    checkArgument(!messages.isEmpty(), "Give at least one message to publish");
    List<byte[]> entries = new ArrayList<>(messages.size());
    for (T message : messages) {
      // A codec may hand out the caller's own array.
      entries.add(SegmentedLog.checkedPayload(tree.path(), codec.encode(message)).clone());
    }
    return recipes.operation(
        "publish to " + tree.path(),
        scope ->
            appender
                .append(scope, tree.log(), entries, LogAppender.MAX_ENTRIES, null)
                .thenApply(last -> gate.positionOf(last.orElseThrow())));
  }
}
