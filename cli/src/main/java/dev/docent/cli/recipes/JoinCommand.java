package dev.docent.cli.recipes;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.docent.cli.common.Connection;
import dev.docent.cli.common.NodePath;
import dev.docent.cli.common.TerminalUser;
import dev.docent.cli.common.Text;
import dev.docent.core.DocentClient;
import dev.docent.core.DocentException;
import dev.docent.membership.GroupMember;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "join",
    customSynopsis = "docent members join [OPTIONS] GROUP ID -- COMMAND...",
    description = {
      "Be a member of a group for as long as a command runs.",
      "Passes on its exit code. The command runs on through an outage, after which the member joins again."
    },
    footerHeading = Text.EXAMPLES,
    footer = {"  docent members join /workers worker-1 --payload 10.0.0.7:8080 -- ./serve.sh"})
final class JoinCommand extends TerminalUser implements Callable<Integer> {
  @Parameters(
      index = "0",
      paramLabel = "GROUP",
      converter = NodePath.class,
      description = "The group's path.")
  String path = "";

  @Parameters(index = "1", paramLabel = "ID", description = "A name that no other member has.")
  String id = "";

  @Parameters(
      index = "2..*",
      arity = "1..*",
      paramLabel = "COMMAND",
      description = "What to run. It finds its id in $DOCENT_MEMBER.")
  List<String> command = new ArrayList<>();

  @Option(
      names = "--payload",
      paramLabel = "TEXT",
      description = "What others see of it. Default: nothing.")
  String payload = "";

  @Mixin Child child = new Child();

  private String problem = "";

  @Override
  public Integer call() throws IOException, InterruptedException {
    child.requireSeparator(path + " " + id, command);
    ProcessBuilder process = new ProcessBuilder(command).inheritIO();
    process.environment().put("DOCENT_PATH", path);
    process.environment().put("DOCENT_MEMBER", id);
    try (DocentClient client = Connection.open(child.client());
        GroupMember member = GroupMember.join(client, path, id, payload.getBytes(UTF_8));
        ProcessTree tree = ProcessTree.start(process)) {
      return child
          .await(tree, () -> mentionProblem(member), new CompletableFuture<>())
          .orElseThrow();
    }
  }

  /** Being a member owns nothing, so the command may always run on. */
  private boolean mentionProblem(GroupMember member) {
    String now = member.problem().map(DocentException::getMessage).orElse("");
    if (!now.equals(problem)) {
      terminal().note(now.isEmpty() ? id + " is a member again." : now);
      problem = now;
    }
    return true;
  }
}
