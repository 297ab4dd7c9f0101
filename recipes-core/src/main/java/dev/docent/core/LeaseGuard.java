package dev.docent.core;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.CharMatcher;
import com.google.common.base.Strings;
import dev.docent.core.Transaction.Check;
import dev.docent.core.recipe.ZPaths;
import java.util.List;
import org.apache.zookeeper.Op;
import org.jspecify.annotations.Nullable;

/**
 * The checks that pass only while nobody else can have been granted a lease, from {@link
 * Lease#exportGuard()}. Put them first in a transaction of any client of the same ensemble, in any
 * session or process, and it is fenced as {@link Lease#commit} is. That client must be allowed to
 * read the checked nodes.
 *
 * @param checks with paths from the ensemble's root, unless this came from {@link #under}
 */
public record LeaseGuard(List<Check> checks) {
  public LeaseGuard {
    checks = List.copyOf(checks);
  }

  /**
   * The same checks, as a client with that chroot names them. Empty, null and {@code /} mean none.
   *
   * @param root a chroot, a Curator namespace, or the one followed by the other
   * @throws IllegalArgumentException if a checked node lies outside it
   */
  public LeaseGuard under(@Nullable String root) {
    String path =
        ZPaths.child(ZPaths.ROOT, CharMatcher.is('/').trimFrom(Strings.nullToEmpty(root)));
    return path.equals(ZPaths.ROOT)
        ? this
        : new LeaseGuard(checks.stream().map(check -> seenFrom(path, check)).toList());
  }

  /** For {@code multi} of ZooKeeper's own client. */
  public List<Op> ops() {
    return checks.stream().map(check -> Op.check(check.path(), check.version())).toList();
  }

  /** A new transaction that begins with the checks, for another {@link DocentClient}. */
  public Transaction transaction() {
    Transaction steps = new Transaction();
    checks.forEach(check -> steps.check(check.path(), check.version()));
    return steps;
  }

  private static Check seenFrom(String root, Check check) {
    checkArgument(
        ZPaths.isWithin(check.path(), root),
        "A client under %s cannot check %s. Take the lease at a path below %s, or use a client with a shorter chroot. To get past Curator's namespace, make the checks with usingNamespace(null).",
        root,
        check.path(),
        root);
    String rest = check.path().substring(root.length());
    return new Check(rest.isEmpty() ? ZPaths.ROOT : rest, check.version());
  }
}
