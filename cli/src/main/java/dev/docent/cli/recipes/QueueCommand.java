package dev.docent.cli.recipes;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import dev.docent.cli.common.ClientCommand;
import dev.docent.cli.common.Exit;
import dev.docent.cli.common.Failure;
import dev.docent.cli.common.Json;
import dev.docent.cli.common.NodePath;
import dev.docent.cli.common.Text;
import dev.docent.core.Codec;
import dev.docent.core.DocentClient;
import dev.docent.core.Subscription;
import dev.docent.queue.Claim;
import dev.docent.queue.DistributedDelayQueue;
import dev.docent.queue.DistributedPriorityQueue;
import dev.docent.queue.DistributedQueue;
import dev.docent.queue.QueueKind;
import dev.docent.queue.QueueOptions;
import dev.docent.queue.QueueStatus;
import dev.docent.queue.WorkQueue;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "queue",
    description = "Put and take items, or look into a queue and get it moving.",
    subcommands = {
      QueueCommand.Put.class,
      QueueCommand.Take.class,
      QueueRepairs.Peek.class,
      QueueRepairs.Release.class,
      QueueRepairs.Requeue.class,
      QueueRepairs.Discard.class,
      QueueRepairs.Replay.class
    },
    synopsisSubcommandLabel = "COMMAND",
    footerHeading = Text.EXAMPLES,
    footer = {
      "  docent queue put /jobs 'resize 42.png'",
      "  docent queue take /jobs --wait 30s",
      "  docent queue peek /jobs --held"
    })
public final class QueueCommand {
  private QueueCommand() {}

  private static Optional<QueueKind> kindAt(DocentClient client, String path)
      throws InterruptedException {
    return QueueStatus.of(client, path).map(QueueStatus::kind);
  }

  @Command(
      name = "put",
      description = {
        "Store one item, exactly once.",
        "The first item creates the queue, and its options decide the queue's kind."
      },
      footerHeading = Text.EXAMPLES,
      footer = {
        "  docent queue put /jobs 'resize 42.png'",
        "  docent queue put /alerts --priority 0 < page.json",
        "  docent queue put /reminders --delay 2h 'call back'"
      })
  static final class Put extends ClientCommand {
    static final class Order {
      @Option(
          names = "--priority",
          paramLabel = "N",
          description = "For a priority queue: 0 (first) to 9999.")
      @Nullable Integer priority;

      @Option(
          names = "--delay",
          paramLabel = "TIME",
          description = "For a delay queue: deliver it no sooner than this.")
      @Nullable Duration delay;
    }

    @Parameters(
        index = "0",
        paramLabel = "PATH",
        converter = NodePath.class,
        description = "The queue.")
    String path = "";

    @Parameters(
        index = "1",
        arity = "0..1",
        paramLabel = "ITEM",
        description = "Its text. Default: all of standard input.")
    @Nullable String text;

    @ArgGroup Order order = new Order();

    @Override
    protected void run(DocentClient client) throws InterruptedException {
      byte[] item = Value.read(text, terminal());
      if (order.priority != null) {
        new DistributedPriorityQueue<>(client, path, Codec.bytes()).put(item, order.priority);
      } else if (order.delay != null) {
        new DistributedDelayQueue<>(client, path, Codec.bytes()).put(item, order.delay);
      } else {
        new DistributedQueue<>(client, path, Codec.bytes(), fifoOptions(client)).put(item);
      }
      output.print(List.of(), () -> Json.object().put("path", path).put("bytes", item.length));
    }

    private QueueOptions fifoOptions(DocentClient client) throws InterruptedException {
      return switch (kindAt(client, path).orElse(QueueKind.FIFO)) {
        case FIFO -> QueueOptions.defaults();
        case STRICT_FIFO -> QueueOptions.defaults().withStrictOrder();
        case PRIORITY ->
            throw new Failure(Exit.USAGE, path + " is a priority queue. Add --priority N.");
        case DELAY -> throw new Failure(Exit.USAGE, path + " is a delay queue. Add --delay TIME.");
      };
    }
  }

  @Command(
      name = "take",
      description = {
        "Wait for the next item, print it and remove it.",
        "It is removed only once it has been written out; otherwise it is delivered again."
      },
      footerHeading = Text.EXAMPLES,
      footer = {
        "  docent queue take /jobs",
        "  while job=$(docent queue take /jobs --wait 0); do ./handle \"$job\"; done"
      })
  static final class Take extends ClientCommand {
    private static final Duration FOR_EVER = Duration.ofDays(36_500);

    /** When an item has failed often enough is for the application's own consumers to say. */
    private static final QueueOptions NEVER_GIVE_UP =
        QueueOptions.defaults().withMaxAttempts(Integer.MAX_VALUE);

    @Parameters(paramLabel = "PATH", converter = NodePath.class, description = "The queue.")
    String path = "";

    @Option(
        names = {"-w", "--wait"},
        paramLabel = "TIME",
        description =
            "Give up after this long, with exit code 75; 0 does not wait. Default: for ever.")
    Duration patience = FOR_EVER;

    @Override
    protected void run(DocentClient client) throws InterruptedException {
      Stopwatch waited = Stopwatch.createStarted();
      WorkQueue<byte[]> queue = open(client, awaitQueue(client, waited));
      try (Claim<byte[]> claim = queue.tryTake(timeLeft(waited)).orElseThrow(this::nothing)) {
        output.printValue(
            claim.item(),
            () -> Json.withData(Json.object().put("attempt", claim.attempt()), claim.item()));
        claim.acknowledge();
      }
    }

    /** Taking must not create the queue, since only its producers know which kind it is to be. */
    private QueueKind awaitQueue(DocentClient client, Stopwatch waited)
        throws InterruptedException {
      Semaphore changes = new Semaphore(0);
      try (Subscription watch = client.watchChildren(path, change -> changes.release())) {
        Optional<QueueKind> kind = kindAt(client, path);
        while (kind.isEmpty()) {
          if (!changes.tryAcquire(timeLeft(waited).toMillis(), TimeUnit.MILLISECONDS)) {
            throw nothing();
          }
          kind = kindAt(client, path);
        }
        return kind.get();
      }
    }

    private WorkQueue<byte[]> open(DocentClient client, QueueKind kind) {
      return switch (kind) {
        case FIFO -> new DistributedQueue<>(client, path, Codec.bytes(), NEVER_GIVE_UP);
        case STRICT_FIFO ->
            new DistributedQueue<>(client, path, Codec.bytes(), NEVER_GIVE_UP.withStrictOrder());
        case PRIORITY -> new DistributedPriorityQueue<>(client, path, Codec.bytes(), NEVER_GIVE_UP);
        case DELAY -> new DistributedDelayQueue<>(client, path, Codec.bytes(), NEVER_GIVE_UP);
      };
    }

    private Duration timeLeft(Stopwatch waited) {
      return Comparators.max(patience.minus(waited.elapsed()), Duration.ZERO);
    }

    private Failure nothing() {
      return new Failure(Exit.TIMED_OUT, "No item was ready at " + path + " in time.");
    }
  }
}
