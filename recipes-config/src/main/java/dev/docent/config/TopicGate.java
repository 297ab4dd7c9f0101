package dev.docent.config;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.ConflictException;
import dev.docent.core.ConflictException.Reason;
import dev.docent.core.OutcomeUnknownException;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Connection;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.NodeId;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.ZPaths;
import dev.docent.core.recipe.parts.LogAppender;
import dev.docent.core.recipe.parts.LogAppender.Admission;
import dev.docent.core.recipe.parts.LogSegment;
import dev.docent.core.recipe.parts.SegmentedLog.Tail;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Lets every publish through, but first has whoever opens a segment drop the expired ones. Trimming
 * afterwards would never happen if each publisher exits right after its message.
 */
final class TopicGate implements LogAppender.Gate {
  private final TopicTree tree;
  private final Headline headline;
  private boolean opened;
  private NodeId topicId = new NodeId(0, 0);

  TopicGate(TopicTree tree, Recipes recipes) {
    this.tree = tree;
    this.headline = new Headline(recipes);
  }

  /** The position of a message that was just stored. */
  TopicPosition positionOf(LogAppender.Stored message) {
    String entry = message.path();
    LogSegment segment = tree.log().segment(ZPaths.name(ZPaths.parent(entry))).orElseThrow();
    int index = LogSegment.numberOf(entry);
    if (index < 1) {
      throw new OutcomeUnknownException(
          "The message was stored where no subscriber looks, since someone has re-created %s. Delete %s, and publish it again."
              .formatted(segment.path(), tree.path()));
    }
    long offset = segment.position(index);
    return TopicPosition.of(message.log().czxid(), offset, message.millis());
  }

  @Override
  public CompletableFuture<?> open(Scope scope) {
    return opened ? Futures.done() : readHeader(scope);
  }

  @Override
  public CompletableFuture<Admission> admit(Scope scope, Connection on, Tail tail, int entries) {
    checkIsOpenTopic(tail.logId());
    long used = tail.position() % TopicTree.SEGMENT_SIZE;
    if (used > 0 && used + entries <= TopicTree.SEGMENT_SIZE) {
      return completedFuture(admission(entries, new Transaction()));
    }
    // Sent first, so that the header shows which topic this was read from.
    CompletableFuture<Transaction> stillThere = checkOf(scope, tail.segment());
    return tree.open(scope)
        .thenCompose(
            header -> {
              checkIsOpenTopic(header.id());
              return tree.trim(scope, on, header, tail.position());
            })
        .thenCombine(stillThere, (unused, check) -> admission(entries, check));
  }

  private void checkIsOpenTopic(NodeId id) {
    if (!id.equals(topicId)) {
      throw new ConflictException(Reason.BAD_VERSION, tree.log().path(), 0);
    }
  }

  /** Opening a segment names no earlier one, and so could land in a deleted topic's successor. */
  private static CompletableFuture<Transaction> checkOf(Scope scope, @Nullable LogSegment segment) {
    Transaction steps = new Transaction();
    return segment == null
        ? completedFuture(steps)
        : scope
            .stat(segment.path())
            .thenApply(found -> found.isPresent() ? steps.check(segment.path()) : steps);
  }

  private Admission admission(int entries, Transaction condition) {
    return new Admission(entries, (count, logs) -> condition.check(tree.header()));
  }

  @Override
  public void conclude(Transaction steps) {
    headline.announce(steps);
  }

  @Override
  public void forget() {
    opened = false;
  }

  @Override
  public boolean needsNames() {
    return true;
  }

  private CompletableFuture<Void> readHeader(Scope scope) {
    return tree.open(scope)
        .thenAccept(
            header -> {
              opened = true;
              topicId = header.id();
            });
  }
}
