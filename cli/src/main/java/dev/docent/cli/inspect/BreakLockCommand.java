package dev.docent.cli.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.docent.cli.common.ClientCommand;
import dev.docent.cli.common.Exit;
import dev.docent.cli.common.Failure;
import dev.docent.cli.common.NodePath;
import dev.docent.cli.common.Signals;
import dev.docent.cli.common.Text;
import dev.docent.core.Contender;
import dev.docent.core.DocentClient;
import dev.docent.core.LineAccount;
import dev.docent.core.recipe.Layout;
import dev.docent.lock.LockBreaker;
import dev.docent.lock.LocksByKey;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "break-lock",
    description = {
      "Take a lock or a semaphore's permits away from holders that will not let go.",
      "Shows the holders and asks, unless their tokens are given. It deposes nobody else.",
      "A deposed process may run on, and Curator's is not told: stop it first if you can."
    },
    footerHeading = Text.EXAMPLES,
    footer = {
      "  docent break-lock /locks/backup",
      "  docent break-lock /locks/users --key ann@example.com --token 4294967324"
    })
public final class BreakLockCommand extends ClientCommand {
  @Parameters(paramLabel = "PATH", converter = NodePath.class, description = "The lock's path.")
  String path = "";

  @Option(names = "--key", paramLabel = "KEY", description = "For locks by key, which one.")
  @Nullable String key;

  @Option(
      names = "--token",
      paramLabel = "N",
      split = ",",
      description =
          "Depose the holders with these tokens, as inspect shows them, without asking. Exit with 73 if none of them holds it.")
  List<Long> tokens = new ArrayList<>();

  @Override
  protected void run(DocentClient client) throws InterruptedException {
    String asked = key == null ? path : new LocksByKey(client, path).pathOf(key);
    client.nodes().sync();
    String lock = new Inspection(client).ownerOf(asked);
    LockBreaker breaker = new LockBreaker(client, lock);
    List<Contender> holders = breaker.holders();
    if (holders.isEmpty()
        && LineAccount.of(client, lock, 1).stream()
            .anyMatch(line -> line.layout() == Layout.LATCH)) {
      throw new Failure(
          Exit.NO,
          "%s is an election, not a lock, so nobody was deposed. Stop its leader, which 'docent inspect' shows."
              .formatted(lock));
    }
    List<Contender> chosen =
        tokens.isEmpty()
            ? confirmed(lock, holders)
            : holders.stream().filter(holder -> tokens.contains(holder.token())).toList();
    List<Contender> deposed = breaker.depose(chosen);
    if (deposed.isEmpty()) {
      throw new Failure(
          Exit.CONFLICT,
          "Nobody was deposed, since those named do not hold %s now. 'docent inspect' shows who does."
              .formatted(lock));
    }
    print(deposed, "is deposed");
  }

  private List<Contender> confirmed(String lock, List<Contender> holders)
      throws InterruptedException {
    if (holders.isEmpty()) {
      throw new Failure(
          Exit.NO,
          "Nobody holds a lock at %s. 'docent inspect' lists those below it.".formatted(lock));
    }
    print(holders, "holds");
    if (!terminal().interactive()) {
      throw new Failure(Exit.USAGE, "Nobody was deposed. Say whom with --token.");
    }
    terminal().note("Depose %s of %s? [y/N]".formatted(Text.count(holders.size(), "holder"), lock));
    String answer =
        Signals.interruptibly(
            () -> new BufferedReader(new InputStreamReader(terminal().in(), UTF_8)).readLine());
    if (!String.valueOf(answer).strip().matches("(?i)y|yes")) {
      throw new Failure(Exit.NO, "Nobody was deposed.");
    }
    return holders;
  }

  private void print(List<Contender> holders, String state) {
    for (Contender holder : holders) {
      output.print(
          LineFindings.entry(holder, state).words(),
          () -> LineFindings.json(holder, state).put("holding", state.equals("holds")));
    }
  }
}
