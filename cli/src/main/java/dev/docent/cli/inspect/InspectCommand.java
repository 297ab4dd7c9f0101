package dev.docent.cli.inspect;

import dev.docent.cli.common.ClientCommand;
import dev.docent.cli.common.Exit;
import dev.docent.cli.common.Failure;
import dev.docent.cli.common.NodePath;
import dev.docent.cli.common.Text;
import dev.docent.core.DocentClient;
import dev.docent.core.Node;
import dev.docent.core.Nodes;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "inspect",
    description = {
      "Say in words what is going on at a path.",
      "Knows Docent's recipes, and Curator's locks, semaphores, elections, groups and services.",
      "For a folder, it also lists the locks that are in use below it."
    },
    footerHeading = Text.EXAMPLES,
    footer = {"  docent inspect /locks/orders", "  docent inspect /queues/mail --json"})
public final class InspectCommand extends ClientCommand {
  @Parameters(
      paramLabel = "PATH",
      converter = NodePath.class,
      description = "The path that a recipe was given.")
  String path = "";

  @Override
  protected void run(DocentClient client) throws InterruptedException {
    Nodes nodes = client.nodes();
    nodes.sync();
    Node node = nodes.get(path).orElseThrow(this::unused);
    List<Finding> recipes = new Inspection(client).recipesAt(path, Integer.MAX_VALUE);
    List<Finding> findings = recipes.isEmpty() ? List.of(ValueFindings.of(node)) : recipes;
    Finding last = findings.get(findings.size() - 1);
    findings.subList(0, findings.size() - 1).forEach(one -> output.print(one.words(), one::json));
    // Unless they are a recipe's own, a node's children may lead to locks.
    if (last.kind().matches("node|config|.*lock")) {
      LocksBelow below = LocksBelow.search(client, path);
      output.print(below.words(last), () -> below.json(last));
    } else {
      output.print(last.words(), last::json);
    }
  }

  private Failure unused() {
    return new Failure(
        Exit.NO, path + " does not exist, so nobody holds or awaits anything there.");
  }
}
