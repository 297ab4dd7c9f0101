package dev.docent.core.recipe;

import dev.docent.core.Node;
import java.util.Optional;

/**
 * A node, read behind a pin. As a guard it passes only on that very node, unchanged, and takes the
 * pin away. Without a pin it is {@link Seen#versionOnly}.
 */
public interface Pinned extends Guard {
  Optional<Node> node();

  /** All that was read. */
  Seen seen();

  /** Empty if the node is missing, or this client cannot create and delete its children. */
  Optional<Held> pin();
}
