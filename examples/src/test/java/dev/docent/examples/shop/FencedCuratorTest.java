package dev.docent.examples.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.core.DocentClient;
import dev.docent.core.FakeLease;
import dev.docent.core.Lease;
import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;
import dev.docent.lock.InterProcessMutex;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.api.transaction.CuratorOp;
import org.apache.curator.retry.RetryOneTime;
import org.apache.zookeeper.KeeperException.NoNodeException;

class FencedCuratorTest {
  @EnsembleTest
  void curatorWritesUnderItsChrootAndNamespaceOnlyWhileTheLeaseStands(Ensemble ensemble)
      throws Exception {
    DocentClient docent =
        ensemble.closeAfter(DocentClient.connect(ensemble.connectString() + "/prod/app"));
    Lease lease = new InterProcessMutex(docent, "/lock").acquire();
    CuratorFramework curator =
        ensemble.closeAfter(
            CuratorFrameworkFactory.builder()
                .connectString(ensemble.connectString() + "/prod")
                .namespace("library")
                .ensembleTracker(false)
                .retryPolicy(new RetryOneTime(100))
                .build());
    curator.start();
    curator.create().forPath("/data");
    CuratorOp write = curator.transactionOp().setData().forPath("/data");
    // A holder that has not heard of its loss yet.
    FakeLease paused = new FakeLease(lease.token());
    paused.setGuard(lease.exportGuard());

    FencedCurator.commit(curator, "/prod", lease, write);
    lease.close();

    assertThatThrownBy(() -> FencedCurator.commit(curator, "/prod", paused, write))
        .isInstanceOf(NoNodeException.class);
    assertThat(ensemble.operator().exists("/prod/library/data", false).getVersion()).isEqualTo(1);
  }
}
