package dev.docent.cli.recipes;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.base.Stopwatch;
import dev.docent.cli.common.Connection;
import dev.docent.cli.common.Exit;
import dev.docent.cli.common.Failure;
import dev.docent.core.DocentClientBuilder;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The process that a command runs for its user, and how that is stopped. */
final class Child {
  private static final long SURVEY_MILLIS = 250;
  private static final long STOPPING_SURVEY_MILLIS = 20;
  private static final int KILLED_BY_SIGNAL = 128;
  private static final int LAST_SIGNAL = 64;

  @Option(
      names = "--grace",
      paramLabel = "TIME",
      description = "After Ctrl-C or SIGTERM, how long the command has to stop. Default: 10s.")
  Duration grace = Duration.ofSeconds(10);

  @Option(
      names = "--session-timeout",
      paramLabel = "TIME",
      description = "How long others wait if this machine falls silent. Default: 15s.")
  Duration sessionTimeout = Duration.ofSeconds(15);

  @Mixin Connection connection = new Connection();

  @Spec(Spec.Target.MIXEE)
  @Nullable CommandSpec spec;

  /** The client whose session stands for the process. */
  DocentClientBuilder client() throws IOException {
    return connection.builder().sessionTimeout(sessionTimeout);
  }

  /**
   * Without it, an option meant for the child could be taken for one of ours.
   *
   * @param arguments ours, for the example
   */
  void requireSeparator(String arguments, List<String> command) {
    List<String> typed = requireNonNull(spec).root().commandLine().getParseResult().originalArgs();
    if (typed.indexOf("--") != typed.size() - command.size() - 1) {
      throw new Failure(
          Exit.USAGE,
          "Put -- before the command, as in: %s %s -- %s"
              .formatted(spec.qualifiedName(), arguments, String.join(" ", command)));
    }
  }

  /**
   * Waits for the child's exit code, and stops it gently on an interrupt.
   *
   * @param mayRun asked a few times a second, and at once after {@code alarm}
   * @return empty, with the child perhaps still running, as soon as it may not run
   */
  OptionalInt await(ProcessTree tree, BooleanSupplier mayRun, CompletionStage<?> alarm)
      throws InterruptedException {
    Semaphore news = new Semaphore(0);
    CompletableFuture<Integer> exit = tree.whenExited();
    exit.thenRun(news::release);
    alarm.thenRun(news::release);
    try {
      while (mayRun.getAsBoolean()) {
        if (exit.isDone()) {
          // A signal, perhaps the same Ctrl-C, cut it short and left its helpers at work.
          if (exit.join() > KILLED_BY_SIGNAL && exit.join() <= KILLED_BY_SIGNAL + LAST_SIGNAL) {
            stopGently(tree, mayRun);
          }
          return OptionalInt.of(exit.join());
        }
        tree.glance();
        boolean unused = news.tryAcquire(SURVEY_MILLIS, MILLISECONDS);
      }
    } catch (InterruptedException e) {
      stopGently(tree, mayRun);
      throw e;
    }
    return OptionalInt.empty();
  }

  private void stopGently(ProcessTree tree, BooleanSupplier mayRun) {
    tree.askToStop();
    Stopwatch stopping = Stopwatch.createStarted();
    while (!tree.survey().isEmpty()
        && mayRun.getAsBoolean()
        && stopping.elapsed().compareTo(grace) < 0) {
      try {
        MILLISECONDS.sleep(STOPPING_SURVEY_MILLIS);
      } catch (InterruptedException alreadyStopping) {
        // Left pending, it would make Signals take this thread for stuck and cut the grace short.
      }
    }
    tree.kill();
  }
}
