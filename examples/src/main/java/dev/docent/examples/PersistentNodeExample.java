package dev.docent.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.docent.core.DocentClient;
import dev.docent.core.NodeOptions;
import dev.docent.membership.PersistentNode;
import java.io.PrintStream;
import java.util.concurrent.TimeUnit;

/** Announces an endpoint at a path that its readers chose, for as long as it runs. */
final class PersistentNodeExample implements Example {
  @Override
  public void run(String connectString, PrintStream out) throws InterruptedException {
    try (DocentClient client = DocentClient.connect(connectString)) {
      NodeOptions options = NodeOptions.ephemeral().sequential().withContainerParents();
      byte[] data = "starting".getBytes(UTF_8);
      try (PersistentNode node = new PersistentNode(client, "/endpoints/web-", data, options)) {
        node.start();
        if (node.waitForInitialCreate(30, TimeUnit.SECONDS)) {
          node.setData("serving".getBytes(UTF_8));
          out.println("Announced at " + node.getActualPath());
        }
      }
    }
  }
}
