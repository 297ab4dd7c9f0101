package dev.docent.core.internal.session;

import dev.docent.core.Transaction;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;

/**
 * The nodes whose data, or whose listing, was small when this connection last saw it. ZooKeeper
 * puts no limit on a reply, and cannot be asked its size.
 */
final class SmallNodes {
  private static final int SMALL_BYTES = 8 << 10;
  private static final int REMEMBERED = 20_000;

  /** The paths that were last found small, of one kind of read. */
  static final class Paths {
    private final Set<String> recent =
        Collections.newSetFromMap(new LinkedHashMap<>(16, 0.75f, true));

    boolean contains(String path) {
      return recent.contains(path);
    }

    void note(String path, long bytes) {
      if (bytes > SMALL_BYTES) {
        recent.remove(path);
      } else if (recent.add(path) && recent.size() > REMEMBERED) {
        recent.remove(recent.iterator().next());
      }
    }
  }

  final Paths data = new Paths();
  final Paths listings = new Paths();

  void onWriting(List<Transaction.Step> steps) {
    for (Transaction.Step step : steps) {
      if (step instanceof Transaction.SetData set) {
        data.note(step.path(), set.data().length);
      } else if (step instanceof Transaction.Delete) {
        data.recent.remove(step.path());
        listings.recent.remove(step.path());
      } else if (SharedWrite.isContainer(step)) {
        listings.note(step.path(), 0);
      }
    }
  }

  /** In case it was a reply that broke the last connection. */
  void forget() {
    data.recent.clear();
    listings.recent.clear();
  }
}
