package dev.docent.spring;

import static dev.docent.harness.EngineKind.BUNDLED;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.docent.harness.EnsembleTest;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.leader.LeaderSelector;
import org.apache.curator.framework.recipes.leader.LeaderSelectorListenerAdapter;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.retry.RetryOneTime;
import org.springframework.core.io.DefaultResourceLoader;
import org.springframework.integration.leader.Context;
import org.springframework.integration.leader.event.OnGrantedEvent;
import org.springframework.integration.leader.event.OnRevokedEvent;

/** Beside plain Curator, on the paths that Spring Integration's ZooKeeper module uses. */
class IntegrationTest extends AppFixture {
  private CuratorFramework curator() {
    CuratorFramework curator =
        CuratorFrameworkFactory.builder()
            .connectString(ensemble.connectString())
            .ensembleTracker(false)
            .retryPolicy(new RetryOneTime(1))
            .build();
    curator.start();
    return ensemble.closeAfter(curator);
  }

  @EnsembleTest
  void locksExcludeCuratorsUnderKeysThatWouldNeedEscaping() throws Exception {
    DocentLockRegistry locks = app().start().getBean(DocentLockRegistry.class);
    CuratorFramework curator = curator();

    for (String key : List.of("order 7 größe%", "orders/eu/7")) {
      var theirs = new InterProcessMutex(curator, "/SpringIntegration-LockRegistry/" + key);
      theirs.acquire();
      assertThat(locks.obtain(key).tryLock(0, SECONDS)).isFalse();
      theirs.release();

      assertThat(locks.obtain(key).tryLock()).isTrue();
      assertThat(locks.obtain(key).tryLock(0, SECONDS)).isTrue();
      locks.expireUnusedOlderThan(0);
      locks.obtain(key).unlock();
      assertThat(theirs.acquire(0, SECONDS)).isFalse();
      assertThat(locks.obtain(key).lease())
          .hasValueSatisfying(lease -> assertThat(lease.isValid()).isTrue());
      locks.obtain(key).unlock();
      assertThat(theirs.acquire(60, SECONDS)).isTrue();
    }
  }

  @EnsembleTest
  void leadersTakeTurnsWithCuratorsSelector() throws Exception {
    App app = app().with("docent.integration.leader-roles=pricing");
    var context = app.start();
    Context ours = context.getBean(DocentLeaderInitiator.class).getContext();
    eventually().until(() -> app.events(OnGrantedEvent.class).size() == 1);
    CompletableFuture<Integer> revokedByThen = new CompletableFuture<>();
    CountDownLatch done = new CountDownLatch(1);
    LeaderSelector theirs =
        new LeaderSelector(
            curator(),
            "/spring-integration/leader/pricing",
            new LeaderSelectorListenerAdapter() {
              @Override
              public void takeLeadership(CuratorFramework client) throws InterruptedException {
                revokedByThen.complete(app.events(OnRevokedEvent.class).size());
                done.await();
              }
            });
    ensemble.closeAfter(theirs).start();
    eventually().until(() -> theirs.getParticipants().size() == 2);
    assertThat(revokedByThen).isNotDone();
    assertThat(ours.isLeader()).isTrue();

    ours.yield();
    assertThat(revokedByThen.get()).isEqualTo(1);
    eventually().until(() -> theirs.getParticipants().size() == 2);
    assertThat(ours.isLeader()).isFalse();

    done.countDown();
    eventually().until(() -> app.events(OnGrantedEvent.class).size() == 2);
    context.stop();
    assertThat(app.events(OnRevokedEvent.class)).hasSize(2);
    context.start();
    eventually().until(ours::isLeader);
  }

  @EnsembleTest(engines = BUNDLED)
  void aLeaderCanYieldFromItsGrantedEvent() {
    App app = app().with("docent.integration.leader-roles=pricing");
    app.application.addListeners(
        event -> {
          if (event instanceof OnGrantedEvent granted) {
            granted.getContext().yield();
          }
        });

    app.start();

    eventually().until(() -> !app.events(OnRevokedEvent.class).isEmpty());
  }

  @EnsembleTest(engines = BUNDLED)
  void aRoleThatCannotBeStoodForStopsTheStart() {
    app().with("docent.integration.leader-roles=a//b").isRefused("docent.integration.leader-roles");

    App without = app().with("docent.integration.leader-roles=pricing");
    without.application.setResourceLoader(
        new DefaultResourceLoader(
            new ClassLoader(getClass().getClassLoader()) {
              @Override
              protected Class<?> loadClass(String name, boolean resolve)
                  throws ClassNotFoundException {
                if (name.startsWith("org.springframework.integration.")) {
                  throw new ClassNotFoundException(name);
                }
                return super.loadClass(name, resolve);
              }
            }));
    without.isRefused("leader-roles", "spring-boot-starter-integration");
  }
}
