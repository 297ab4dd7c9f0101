package dev.docent.cli.inspect;

import dev.docent.cli.common.Durations;
import dev.docent.cli.common.Json;
import dev.docent.cli.common.Text;
import dev.docent.config.ConfigAccount;
import dev.docent.config.TopicAccount;
import dev.docent.core.Node;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** Configs, topics and plain nodes in words. */
final class ValueFindings {
  private ValueFindings() {}

  static Finding of(ConfigAccount config) {
    Node value = config.value();
    List<Finding.Entry> entries = new ArrayList<>(present(value));
    config.history().stream()
        .filter(version -> version.number() != value.version())
        .forEach(
            version ->
                entries.add(
                    Finding.Entry.of(
                        "version " + version.number(),
                        "published %s ago, %s"
                            .formatted(
                                Durations.since(version.publishedAt()),
                                Text.count(version.bytes(), "byte")))));
    return new Finding(
        value.path(),
        "config",
        "a config value at version %d, with %s in its history"
            .formatted(value.version(), Text.count(config.kept(), "version")),
        entries,
        config.kept() - config.history().size(),
        Json.of(value)
            .set(
                "history",
                Json.array(
                    config.history(),
                    version ->
                        Json.object()
                            .put("version", version.number())
                            .put("published", version.publishedAt().toString())
                            .put("bytes", version.bytes()))));
  }

  static Finding of(TopicAccount topic) {
    return new Finding(
        topic.path(),
        "topic",
        "a topic that has had %s, and has the last %d"
            .formatted(Text.count(topic.published(), "message"), topic.kept()),
        List.of(),
        0,
        Json.object()
            .put("published", topic.published())
            .put("kept", topic.kept())
            .put("retention", topic.retention()));
  }

  static Finding of(Node node) {
    int children = node.stat().getNumChildren();
    return new Finding(
        node.path(),
        "node",
        "a node with " + (children == 1 ? "1 child" : children + " children"),
        present(node),
        0,
        Json.of(node));
  }

  private static List<Finding.Entry> present(Node node) {
    if (node.stat().getDataLength() == 0) {
      return List.of();
    }
    String name = "version " + node.version();
    String state =
        "set %s ago: %s"
            .formatted(
                Durations.since(Instant.ofEpochMilli(node.stat().getMtime())),
                Text.preview(node.data()));
    return List.of(new Finding.Entry(name, state, name + ", " + state, true, 0));
  }
}
