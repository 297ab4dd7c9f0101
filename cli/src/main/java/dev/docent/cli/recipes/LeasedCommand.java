package dev.docent.cli.recipes;

import com.google.common.io.Closer;
import dev.docent.cli.common.Connection;
import dev.docent.cli.common.Exit;
import dev.docent.cli.common.Failure;
import dev.docent.cli.common.NodePath;
import dev.docent.cli.common.TerminalUser;
import dev.docent.core.DocentClient;
import dev.docent.core.DocentClientBuilder;
import dev.docent.core.Lease;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs a child process for as long as a lease stands, and no longer. */
abstract class LeasedCommand extends TerminalUser implements Callable<Integer> {

  @Parameters(
      index = "0",
      paramLabel = "PATH",
      converter = NodePath.class,
      description = "The node that all contenders name.")
  String path = "";

  @Parameters(
      index = "1..*",
      arity = "1..*",
      paramLabel = "COMMAND",
      description = "What to run. It finds its fencing token in $DOCENT_TOKEN.")
  List<String> command = new ArrayList<>();

  @Option(
      names = {"-w", "--wait"},
      paramLabel = "TIME",
      description =
          "Give up after this long, with exit code 75; 0 does not wait. Default: for ever.")
  @Nullable Duration patience;

  @Option(
      names = "--name",
      paramLabel = "TEXT",
      description = "What others see of this contender. Default: pid@host.")
  @Nullable String name;

  @Mixin Child child = new Child();

  /** Waits for the lease, as long as it takes or for the given time, and says how to give it up. */
  abstract Optional<Lease> acquire(DocentClient client, @Nullable Duration limit, Closer release)
      throws InterruptedException;

  /** Such as "the lock". */
  abstract String prize();

  @Override
  public final Integer call() throws IOException, InterruptedException {
    child.requireSeparator(path, command);
    DocentClientBuilder builder = child.client();
    if (name != null) {
      builder.name(name);
    }
    try (DocentClient client = Connection.open(builder);
        Closer release = Closer.create()) {
      Lease lease = acquire(client, patience, release).orElseThrow(this::timedOut);
      ProcessBuilder process = new ProcessBuilder(command).inheritIO();
      process.environment().put("DOCENT_TOKEN", Long.toString(lease.token()));
      process.environment().put("DOCENT_PATH", path);
      if (!lease.isValid()) {
        throw lost("did not start");
      }
      try (ProcessTree tree = ProcessTree.start(process)) {
        return supervise(tree, lease);
      }
    }
  }

  private int supervise(ProcessTree tree, Lease lease) throws InterruptedException {
    OptionalInt exit = child.await(tree, lease::isValid, lease.whenLost());
    if (exit.isPresent()) {
      return exit.getAsInt();
    }
    // No grace here: the next holder may start at any moment.
    boolean finished = tree.hasExited();
    tree.kill();
    throw lost(finished ? "may have run on without it" : "was killed");
  }

  private Failure timedOut() {
    return new Failure(
        Exit.TIMED_OUT,
        "Did not get %s at %s in time. 'docent inspect %s' shows who has it."
            .formatted(prize(), path, path));
  }

  private Failure lost(String fate) {
    return new Failure(
        Exit.LEASE_LOST,
        "Lost %s at %s, so the command %s. The ensemble was out of reach, or took it away."
            .formatted(prize(), path, fate));
  }
}
