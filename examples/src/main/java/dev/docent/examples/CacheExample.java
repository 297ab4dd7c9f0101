package dev.docent.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.docent.config.DocentCache;
import dev.docent.core.DocentClient;
import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.TreeChange;
import java.io.PrintStream;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** Keeps a local copy of a routing table, and hears of a change to it. */
final class CacheExample implements Example {
  @Override
  public void run(String connectString, PrintStream out) throws InterruptedException {
    try (DocentClient client = DocentClient.connect(connectString)) {
      client.nodes().deleteSubtree("/routes");
      NodeOptions withParents = NodeOptions.persistent().withParents();
      client.nodes().create("/routes/eu/orders", "blue".getBytes(UTF_8), withParents);

      BlockingQueue<Node> changed = new LinkedBlockingQueue<>();
      try (DocentCache routes = DocentCache.watch(client, "/routes")) { // returns once loaded
        out.println(routes.stream().map(Node::path).toList());
        out.println("Orders go to " + routes.get("/routes/eu/orders").orElseThrow().text());
        routes.subscribe(
            change -> {
              if (change instanceof TreeChange.Changed) {
                changed.add(change.node());
              }
            });
        client.nodes().set("/routes/eu/orders", "green".getBytes(UTF_8));
        out.println("Orders go to " + changed.take().text());
      }
    }
  }
}
