package dev.docent.cli.recipes;

import static java.util.Objects.requireNonNull;

import dev.docent.cli.common.Failure;
import dev.docent.cli.common.Terminal;
import dev.docent.core.DocentException;
import dev.docent.shard.Shard;
import dev.docent.shard.ShardHandler;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.regex.Pattern;

/** One child process for each owned shard, each with a thread that looks after it. */
final class ShardChildren implements ShardHandler {
  /** ENOENT, EACCES and ENOTDIR, which the JDK gives only in its message. */
  private static final Pattern NO_SUCH_PROGRAM = Pattern.compile("error(=|: )(2|13|20)\\b");

  private final Terminal terminal;
  private final Child child;
  private final String path;
  private final List<String> command;
  private final Map<Integer, Thread> minders = new ConcurrentHashMap<>();
  private final BlockingQueue<Failure> fatal = new LinkedBlockingQueue<>();

  ShardChildren(Terminal terminal, Child child, String path, List<String> command) {
    this.terminal = terminal;
    this.child = child;
    this.path = path;
    this.command = command;
  }

  /** Waits until the command turns out to be one that cannot be run at all. */
  Failure awaitFatalFailure() throws InterruptedException {
    return fatal.take();
  }

  @Override
  public void onAssigned(Shard shard) throws IOException {
    ProcessBuilder process =
        new ProcessBuilder(command).inheritIO().redirectInput(new File("/dev/null"));
    process.environment().put("DOCENT_PATH", path);
    process.environment().put("DOCENT_SHARD", Integer.toString(shard.number()));
    process.environment().put("DOCENT_TOKEN", Long.toString(shard.token()));
    ProcessTree tree = ProcessTree.start(process);
    Thread minder = new Thread(() -> mind(shard, tree), "docent-shard-" + shard.number());
    minders.put(shard.number(), minder);
    minder.start();
  }

  @Override
  public Optional<byte[]> onRevoked(Shard shard) throws InterruptedException {
    Thread minder = requireNonNull(minders.get(shard.number()));
    minder.interrupt();
    minder.join();
    return Optional.empty();
  }

  @Override
  public void onLost(Shard shard) throws InterruptedException {
    requireNonNull(minders.get(shard.number())).join();
    terminal.note(
        "Lost shard %d of %s, so its command was killed.".formatted(shard.number(), path));
  }

  @Override
  public void onFailure(Shard shard, Throwable cause) {
    // A command that has run may be missing for a moment, as while it is replaced.
    if (cause instanceof Failure cannotRun
        && minders.isEmpty()
        && NO_SUCH_PROGRAM.matcher(String.valueOf(cause.getMessage())).find()) {
      fatal.add(cannotRun);
    } else {
      terminal.note("Shard %d: %s".formatted(shard.number(), cause.getMessage()));
    }
  }

  @Override
  public void onError(DocentException error) {
    terminal.note(String.valueOf(error.getMessage()));
  }

  private void mind(Shard shard, ProcessTree tree) {
    try (tree) {
      OptionalInt exit = child.await(tree, shard::isValid, shard.whenLost());
      // No grace, and no helper left behind: the next owner may start at any moment.
      tree.kill();
      if (exit.isPresent()) {
        terminal.note(
            "The command of shard %d exited with %d.".formatted(shard.number(), exit.getAsInt()));
        shard.closeAsync();
      }
    } catch (InterruptedException revoked) {
      // The child has been stopped.
    }
  }
}
