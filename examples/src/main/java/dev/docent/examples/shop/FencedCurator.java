package dev.docent.examples.shop;

import dev.docent.core.Lease;
import dev.docent.core.Transaction;
import java.util.ArrayList;
import java.util.List;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.api.transaction.CuratorOp;
import org.apache.curator.framework.api.transaction.TransactionOp;

/** For a process that has both clients: Curator's writes, under a lease of Docent's. */
public final class FencedCurator {
  private FencedCurator() {}

  /**
   * Commits the writes only while the lease stands, whatever Curator's namespace.
   *
   * @param chroot that of Curator's connect string; empty if it has none
   */
  public static void commit(
      CuratorFramework curator, String chroot, Lease lease, CuratorOp... writes) throws Exception {
    TransactionOp noNamespace = curator.usingNamespace(null).transactionOp();
    List<CuratorOp> ops = new ArrayList<>();
    for (Transaction.Check check : lease.exportGuard().under(chroot).checks()) {
      ops.add(noNamespace.check().withVersion(check.version()).forPath(check.path()));
    }
    ops.addAll(List.of(writes));
    curator.transaction().forOperations(ops);
  }
}
