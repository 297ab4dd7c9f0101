package dev.docent.system.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.docent.core.Codec;
import dev.docent.core.Node;
import dev.docent.core.TreeChange;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** The values of the config workloads, and a record of every one that a node has held. */
final class ConfigValues {
  static final String HISTORY = "/.history";
  static final Codec<String> CODEC = Codec.text().validated(ConfigValues::isGood, "it is bad");

  private final Run run;
  private final List<Node> written = new ArrayList<>();
  private long historyCopiedAt = -1;

  ConfigValues(Run run) {
    this.run = run;
    run.sim.operator().recreateWith(this::lookAlike);
    run.sim
        .tree()
        .onCommit(
            commit -> {
              for (TreeChange change : commit.changes()) {
                written.add(change.node());
                if (commit.isForced()
                    && !(change instanceof TreeChange.Removed)
                    && change.node().path().contains(HISTORY)) {
                  historyCopiedAt = run.now();
                }
              }
            });
  }

  static boolean isGood(String text) {
    return text.startsWith("v");
  }

  /** What another tool might write: a good value, a bad one or none. */
  byte[] anyData() {
    int number = run.nextNumber();
    return run.anyOf("v" + number, "bad" + number, "bad" + number, "").getBytes(UTF_8);
  }

  boolean wasHeld(String path, String text, Predicate<Node> when) {
    return wasHeld(path, node -> node.text().equals(text) && when.test(node));
  }

  boolean wasHeld(String path, Predicate<Node> state) {
    return written.stream().anyMatch(node -> node.path().equals(path) && state.test(node));
  }

  /** A copied history vouches for a node that it does not belong to. */
  boolean wasHistoryCopiedSince(long time) {
    return historyCopiedAt >= time;
  }

  private byte[] lookAlike(Node node) {
    return node.path().contains(HISTORY) ? node.data() : anyData();
  }
}
