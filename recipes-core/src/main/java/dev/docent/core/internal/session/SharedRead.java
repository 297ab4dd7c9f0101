package dev.docent.core.internal.session;

import dev.docent.core.internal.settings.ZooKeeperSettings;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.ZPaths;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;

/**
 * Several callers' reads as one request, in which each fails or succeeds by itself. Only reads that
 * are known to be {@linkplain SmallNodes small} take part, so that the reply is small too.
 */
final class SharedRead {
  /** One caller's read. */
  static final class Part<T> extends Crowd.Request<T> {
    private final Op op;
    private final Function<OpResult, T> decoder;

    Part(
        Supplier<CompletableFuture<T>> alone,
        boolean mayLag,
        Op op,
        Function<OpResult, T> decoder) {
      super(alone, mayLag);
      this.op = op;
      this.decoder = decoder;
    }

    private void answer(OpResult answer) {
      try {
        result.complete(decoder.apply(answer));
      } catch (RuntimeException e) {
        result.completeExceptionally(e);
      }
    }
  }

  private static final int MAX_PARTS = 32;

  private final Session session;
  private final Pipeline pipeline;
  private final List<Part<?>> parts = new ArrayList<>();
  private final int maxParts;
  private long bytes;

  SharedRead(Session session, Pipeline pipeline) {
    this.session = session;
    this.pipeline = pipeline;
    // The client can read the reply even if each node has since grown as large as it may.
    ZooKeeperSettings limits = session.kernel().settings().zooKeeper();
    maxParts = (int) Math.min(MAX_PARTS, 2L * limits.maxReplyBytes() / limits.maxWriteBytes());
  }

  /** Adds the read if it fits, as the first always does. */
  boolean admit(Part<?> part) {
    long more = bytes + Requests.weighStep(session.kernel().settings(), part.op.getPath());
    if (!parts.isEmpty() && (parts.size() >= maxParts || more > pipeline.limit().sharedBytes())) {
      return false;
    }
    bytes = more;
    return parts.add(part);
  }

  int size() {
    return parts.size();
  }

  /**
   * @param over runs when a shared request is no longer open
   */
  void send(Runnable over) {
    if (parts.size() == 1) {
      parts.get(0).sendAlone();
      return;
    }
    List<Op> ops = parts.stream().map(part -> part.op).toList();
    Futures.on(
        pipeline.<List<OpResult>>send(
            ZPaths.ROOT,
            bytes,
            (driver, reply) ->
                driver.multi(
                    ops,
                    (rc, p, c, answers) ->
                        reply.answer(answers == null ? rc : codeOf(answers), () -> answers),
                    null)),
        answers -> {
          over.run();
          for (int i = 0; i < parts.size(); i++) {
            parts.get(i).answer(answers.get(i));
          }
        },
        error -> {
          over.run();
          parts.forEach(part -> part.result.completeExceptionally(error));
        });
  }

  /** A reply breaks off at one of the {@link LargeValues}, and so does the connection. */
  private int codeOf(List<OpResult> answers) {
    return (answers.size() < parts.size() ? Code.CONNECTIONLOSS : Code.OK).intValue();
  }
}
