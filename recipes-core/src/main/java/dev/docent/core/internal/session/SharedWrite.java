package dev.docent.core.internal.session;

import com.google.common.collect.Iterables;
import dev.docent.core.NodeOptions;
import dev.docent.core.Transaction;
import dev.docent.core.internal.settings.Settings;
import dev.docent.core.recipe.Committed;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.ZPaths;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.data.Stat;

/**
 * Several callers' entries into lines, and releases, as one transaction. If it fails, each is sent
 * again alone and gets its own answer.
 *
 * <p>A token is the zxid of an entry, so the transaction holds at most one entry for each line.
 * Inside a transaction ZooKeeper tells that zxid only for a container, so if no part creates one, a
 * <i>stamp</i> is created and deleted beside an entry.
 */
final class SharedWrite {
  /** One caller's steps. */
  static final class Part extends Crowd.Request<Committed> {
    private final List<Transaction.Step> steps;
    private final long bytes;

    Part(Supplier<CompletableFuture<Committed>> alone, List<Transaction.Step> steps, long bytes) {
      super(alone, false);
      this.steps = steps;
      this.bytes = bytes;
    }
  }

  private final Session session;
  private final Pipeline pipeline;
  private final List<Part> parts = new ArrayList<>();
  private final List<Transaction.Step> steps = new ArrayList<>();
  private final Set<String> lines = new HashSet<>();
  private long bytes;

  SharedWrite(Session session, Pipeline pipeline) {
    this.session = session;
    this.pipeline = pipeline;
  }

  /** Whether those are one entry, or only deletes and containers, whose zxids nobody counts on. */
  static boolean suits(List<Transaction.Step> steps) {
    return (steps.size() == 1 && isEntry(steps.get(0)))
        || steps.stream().allMatch(step -> step instanceof Transaction.Delete || isContainer(step));
  }

  int size() {
    return parts.size();
  }

  /** Adds the steps if they fit, as the first always do. */
  boolean admit(Part part) {
    Transaction.Step first = part.steps.get(0);
    boolean isOwnLine = !isEntry(first) || lines.add(ZPaths.parent(first.path()));
    bytes += part.bytes;
    if (!parts.isEmpty() && (!isOwnLine || bytes > pipeline.limit().sharedBytes())) {
      return false;
    }
    steps.addAll(part.steps);
    return parts.add(part);
  }

  void sendApart() {
    parts.forEach(Part::sendAlone);
  }

  /**
   * @param settled hears whether it landed, once each part has its answer or has been sent again
   */
  void send(Consumer<Boolean> settled) {
    if (steps.stream().noneMatch(SharedWrite::isContainer)) {
      steps.stream().filter(SharedWrite::isEntry).findFirst().ifPresent(this::addStamp);
    }
    Settings settings = session.kernel().settings();
    Futures.on(
        Futures.attempt(
            () ->
                pipeline.send(
                    ZPaths.ROOT, Requests.weigh(settings, steps), new Commit(settings, steps))),
        committed -> {
          answer(committed);
          settled.accept(true);
        },
        error -> {
          if (error instanceof ConnectionLost || error instanceof SessionEnded) {
            parts.forEach(part -> part.result.completeExceptionally(error));
          } else {
            sendApart();
          }
          settled.accept(false);
        });
  }

  private void addStamp(Transaction.Step entry) {
    String stamp = entry.path() + "stamp";
    steps.add(new Transaction.Create(stamp, new byte[0], NodeOptions.container()));
    steps.add(new Transaction.Delete(stamp, Transaction.ANY_VERSION));
  }

  private void answer(Committed committed) {
    int container = Iterables.indexOf(steps, SharedWrite::isContainer);
    int from = 0;
    for (Part part : parts) {
      Committed own = committed.between(from, from + part.steps.size());
      from += part.steps.size();
      if (part.steps.get(0) instanceof Transaction.Create entry && isEntry(entry)) {
        Stat stat = statOf(entry, committed.stat(container).orElseThrow());
        own = new Committed(List.of(new Committed.Result(own.created(0).orElseThrow(), stat)));
      }
      part.result.complete(own);
    }
  }

  private Stat statOf(Transaction.Create entry, Stat twin) {
    long zxid = twin.getCzxid();
    long time = twin.getCtime();
    return new Stat(zxid, zxid, time, time, 0, 0, 0, session.id(), entry.data().length, 0, zxid);
  }

  private static boolean isEntry(Transaction.Step step) {
    return step instanceof Transaction.Create create
        && create.options().mode() == CreateMode.EPHEMERAL_SEQUENTIAL;
  }

  static boolean isContainer(Transaction.Step step) {
    return step instanceof Transaction.Create create && create.options().mode().isContainer();
  }
}
