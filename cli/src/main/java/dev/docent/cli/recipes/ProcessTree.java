package dev.docent.cli.recipes;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Suppliers;
import com.google.common.collect.Streams;
import com.google.common.graph.Traverser;
import dev.docent.cli.common.Exit;
import dev.docent.cli.common.Failure;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.ProcessBuilder.Redirect;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A child process and all that it starts. A descendant is remembered once seen, since the system
 * forgets where it came from when its parent exits.
 */
final class ProcessTree implements AutoCloseable {
  /** Kills the last list of ids that it was sent, should this process die without a word. */
  private static final String WATCHDOG =
      "trap '' HUP INT QUIT TERM; ids=; while read -r line; do ids=$line; done;"
          + " [ -z \"$ids\" ] || kill -KILL $ids";

  /** A process that this user may not signal could go on starting others for ever. */
  private static final int MAX_SUSPENSIONS = 5;

  /** This process's descendants, by parent. Finding them reads every process of the machine. */
  private static final Supplier<Map<Optional<ProcessHandle>, List<ProcessHandle>>> CENSUS =
      Suppliers.memoizeWithExpiration(
          () -> ProcessHandle.current().descendants().collect(groupingBy(ProcessHandle::parent)),
          Duration.ofMillis(200));

  private final Process child;
  private final PrintStream watchdog;
  private final Set<ProcessHandle> known = new LinkedHashSet<>();

  private ProcessTree(Process child, PrintStream watchdog) {
    this.child = child;
    this.watchdog = watchdog;
    watchdog.println(child.pid());
    known.add(child.toHandle());
  }

  static ProcessTree start(ProcessBuilder command) throws IOException {
    PrintStream watchdog = new PrintStream(shell(WATCHDOG).getOutputStream(), true, US_ASCII);
    try {
      return new ProcessTree(command.start(), watchdog);
    } catch (IOException e) {
      watchdog.close();
      throw new Failure(Exit.CANNOT_RUN, e.getMessage(), e);
    }
  }

  /** Completes with the child's exit code. */
  CompletableFuture<Integer> whenExited() {
    return child.onExit().thenApply(Process::exitValue);
  }

  boolean hasExited() {
    return !child.isAlive();
  }

  /** Looks for new descendants, and returns all that still run, parents first. */
  List<ProcessHandle> survey() {
    return survey(ProcessHandle::descendants);
  }

  /** A survey that may be a moment old, so that hundreds of trees cost little more than one. */
  void glance() {
    survey(root -> root.pid() == child.pid() ? inCensusBelow(root) : root.descendants());
  }

  private static Stream<ProcessHandle> inCensusBelow(ProcessHandle root) {
    var census = CENSUS.get();
    return Streams.stream(
        Traverser.<ProcessHandle>forGraph(each -> census.getOrDefault(Optional.of(each), List.of()))
            .breadthFirst(root));
  }

  private List<ProcessHandle> survey(Function<ProcessHandle, Stream<ProcessHandle>> below) {
    Set<ProcessHandle> before = Set.copyOf(known);
    known.removeIf(process -> !isRunning(process));
    for (ProcessHandle process : List.copyOf(known)) {
      if (process.parent().filter(known::contains).isEmpty()) {
        below.apply(process).filter(this::isRunning).forEach(known::add);
      }
    }
    if (!known.equals(before)) {
      tellWatchdog();
    }
    return List.copyOf(known);
  }

  /** Sends SIGTERM. */
  void askToStop() {
    survey().forEach(ProcessHandle::destroy);
  }

  /** Suspends them all, so that none starts another after the last survey, and sends SIGKILL. */
  void kill() {
    Set<ProcessHandle> suspended = new HashSet<>();
    // No survey first: the JDK lists processes over again for as long as their number grows.
    List<ProcessHandle> running = known.stream().filter(this::isRunning).toList();
    for (int round = 0; round < MAX_SUSPENSIONS && suspended.addAll(running); round++) {
      suspend(running);
      running = survey();
    }
    running.forEach(ProcessHandle::destroyForcibly);
    child.onExit().join();
  }

  /** Stops looking after whatever still runs. */
  @Override
  public void close() {
    watchdog.println();
    watchdog.close();
  }

  // An orphan that nobody has reaped yet counts as alive, but has no program any more.
  private boolean isRunning(ProcessHandle process) {
    return process.pid() == child.pid()
        ? child.isAlive()
        : process.isAlive() && process.info().command().isPresent();
  }

  private void tellWatchdog() {
    watchdog.println(idsOf(known));
  }

  private static void suspend(List<ProcessHandle> processes) {
    try {
      shell("kill -s STOP " + idsOf(processes)).onExit().join();
    } catch (IOException noMoreProcesses) {
      // SIGKILL needs no shell, and follows in any case.
    }
  }

  private static Process shell(String script) throws IOException {
    return new ProcessBuilder("/bin/sh", "-c", script, "docent-watchdog")
        .redirectOutput(Redirect.DISCARD)
        .redirectError(Redirect.DISCARD)
        .start();
  }

  private static String idsOf(Collection<ProcessHandle> processes) {
    return processes.stream().map(process -> "" + process.pid()).collect(joining(" "));
  }
}
