package dev.docent.config;

import dev.docent.core.DocentClient;
import dev.docent.core.Nodes;
import dev.docent.core.recipe.ZPaths;
import dev.docent.core.recipe.parts.LogSegment;
import java.util.List;
import java.util.Optional;

/**
 * How far a {@link Topic} has come.
 *
 * @param retention how many messages it keeps at least
 * @param published how many it has ever had
 * @param kept how many of those are still there
 */
public record TopicAccount(String path, int retention, long published, long kept) {
  /** The name of the child that makes a node a topic. */
  public static final String HEADER = "docent-topic";

  /** Empty if there is no topic at the path, or one of a later layout. It only reads. */
  public static Optional<TopicAccount> of(DocentClient client, String path)
      throws InterruptedException {
    TopicTree tree = new TopicTree(ZPaths.checked(path));
    Nodes nodes = client.nodes();
    Integer retention = nodes.get(tree.header()).flatMap(TopicTree::parse).orElse(null);
    if (retention == null) {
      return Optional.empty();
    }
    List<LogSegment> segments = tree.log().segmentsIn(nodes.children(tree.log().path()));
    if (segments.isEmpty()) {
      return Optional.of(new TopicAccount(path, retention, 0, 0));
    }
    LogSegment newest = segments.get(segments.size() - 1);
    int inNewest = nodes.stat(newest.path()).map(newest::appended).orElse(newest.size());
    long published = newest.position(inNewest + 1);
    return Optional.of(
        new TopicAccount(path, retention, published, published - segments.get(0).position(1)));
  }
}
