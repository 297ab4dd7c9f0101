package dev.docent.cli;

import static dev.docent.cli.Run.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.docent.cli.common.Exit;
import dev.docent.cli.inspect.RecipeSearch;
import dev.docent.cluster.Link;
import dev.docent.core.DocentClient;
import dev.docent.core.Lease;
import dev.docent.core.NodeOptions;
import dev.docent.core.Transaction;
import dev.docent.harness.EnsembleTest;
import dev.docent.lock.InterProcessMutex;
import dev.docent.lock.InterProcessSemaphoreV2;
import dev.docent.lock.LocksByKey;
import dev.docent.rwlock.InterProcessReadWriteLock;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.data.ACL;

/** Finding the locks below a path, and breaking one. */
class LockOperatorTest extends CommandFixture {
  @EnsembleTest
  void inspectListsTheLocksBelowAFolderAndSaysWhatItCouldNotSee() throws Exception {
    create("/prod/locks/idle", "");
    assertThat(docent("inspect", "/prod/locks").succeeds().output()).contains("No lock is held");
    new InterProcessMutex(client, "/prod/locks/orders", "ann").acquire();
    new InterProcessMutex(client, "/prod/locks/orders/eu", "bob").acquire();
    new InterProcessReadWriteLock(client, "/prod/locks/a/b", "cy").readLock().acquire();
    new InterProcessSemaphoreV2(client, "/prod/locks/pool", 2, "di").acquire();
    new InterProcessSemaphoreV2(client, "/prod/locks/unused", 2).acquire().close();

    assertThat(docent("inspect", "/prod/locks").succeeds().lines())
        .map(line -> line.replaceFirst(": token .*", ""))
        .containsExactly(
            "/prod/locks is a node with 5 children.",
            "In use below it:",
            "  /prod/locks/a/b is a read/write lock with 1 contender.",
            "    cy reads",
            "  /prod/locks/orders is a lock with 1 contender.",
            "    ann holds",
            "  /prod/locks/orders/eu is a lock with 1 contender.",
            "    bob holds",
            "  /prod/locks/pool is a semaphore of 2 with 1 permit taken.",
            "    di holds");
    ACL closed = new ACL(ZooDefs.Perms.ALL & ~ZooDefs.Perms.READ, ZooDefs.Ids.ANYONE_ID_UNSAFE);
    client.nodes().setAcl("/prod/locks/a", List.of(closed));
    JsonNode partial = docent("inspect", "/prod/locks", "--json").succeeds().object();
    assertThat(partial.get("locksBelow")).hasSize(3);
    assertThat(partial.get("searchedAll").asBoolean()).isFalse();
  }

  @EnsembleTest
  void aSearchStopsAtItsBudgetAndLooksIntoSmallFoldersFirst() throws Exception {
    create("/top/huge", "");
    Transaction many = new Transaction();
    for (int n = 0; n < 1000; n++) {
      many.create("/top/huge/" + n, bytes(""), NodeOptions.persistent());
    }
    client.nodes().commit(many);
    new InterProcessMutex(client, "/top/small/lock").acquire();
    Link link = ensemble.newLink();
    DocentClient counted =
        ensemble.closeAfter(
            DocentClient.builder(link.connectString()).connectTimeout(LONG).connect());
    link.resetTraffic();

    RecipeSearch.Result found = new RecipeSearch(counted, "/top", 100).latest();

    assertThat(found.lines()).containsExactly("/top/small/lock");
    assertThat(found.complete()).isFalse();
    assertThat(link.traffic().requests()).isLessThanOrEqualTo(100);
  }

  @EnsembleTest
  void aLockIsBrokenOnlyForTheTokensThatWereNamed() throws Exception {
    InterProcessMutex mutex = new LocksByKey(client, "/users", "ann").forKey("a/b");
    Lease hung = mutex.acquire();
    CompletableFuture<Lease> next = mutex.acquireAsync();
    String token = "--token=" + hung.token();

    docent("break-lock", "/users").failsWith(Exit.NO);
    Run asking = docent("break-lock", "/users", "--key=a/b");
    assertThat(asking.failsWith(Exit.USAGE)).contains("--token");
    assertThat(asking.output()).startsWith("ann holds: token " + hung.token());
    assertThat(docent("break-lock", "/users", "--key=a/b", token).succeeds().output())
        .startsWith("ann is deposed: token " + hung.token());
    Lease successor = next.get();
    docent("break-lock", "/users", "--key=a/b", token).failsWith(Exit.CONFLICT);

    eventually().until(() -> !hung.isValid());
    assertThat(mutex.isHeldWith(successor.token())).isTrue();
  }

  @EnsembleTest
  void anElectionIsRefusedAsWhatItIs() throws Exception {
    String leader = "/e/_c_" + new UUID(0, 0) + "-latch-0000000000";
    client.nodes().create(leader, bytes("ann"), NodeOptions.ephemeral().withParents());

    assertThat(docent("break-lock", "/e").failsWith(Exit.NO)).contains("/e is an election");
    assertThat(docent("break-lock", "/e", "--token=1").failsWith(Exit.NO)).contains("an election");
    assertThat(client.nodes().get(leader)).isPresent();
  }

  @EnsembleTest
  void atATerminalItShowsTheHoldersAndAsks() throws Exception {
    InterProcessReadWriteLock lock = new InterProcessReadWriteLock(client, "/rw", "ann");
    lock.readLock().acquireAsync().get();
    lock.readLock().acquireAsync().get();
    CompletableFuture<Lease> writer = lock.writeLock().acquireAsync();
    List<String> command = List.of("break-lock", "/rw", "--connect-timeout=60s");

    new Run(Map.copyOf(environment), bytes("\n"), command, true).exitsWith(1);
    assertThat(lock.holders()).hasSize(2);
    Run agreed = new Run(Map.copyOf(environment), bytes("y\r\n"), command, true).exitsWith(0);

    assertThat(agreed.lines()).filteredOn(line -> line.contains("is deposed")).hasSize(2);
    assertThat(lock.isWriteHeldWith(writer.get().token())).isTrue();
  }
}
