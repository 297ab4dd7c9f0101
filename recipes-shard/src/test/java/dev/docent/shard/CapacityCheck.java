package dev.docent.shard;

import static dev.docent.shard.Fleet.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import dev.docent.core.DocentClient;
import dev.docent.core.recipe.Futures;
import dev.docent.harness.EngineKind;
import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;
import dev.docent.shard.Fleet.Worker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Timeout;

/** Too long for every build: {@code mvn test -Pcapacity -pl recipes-shard}. */
class CapacityCheck {
  private static final int SHARDS = 10_000;
  private static final int MEMBERS = 200;

  @EnsembleTest(engines = EngineKind.APACHE, members = 3, tickMillis = 2000)
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void tenThousandShardsOnTwoHundredMembersAndThenOnOne(Ensemble ensemble) throws Exception {
    Fleet fleet = new Fleet(ensemble, SHARDS);
    ShardLookup lookup = fleet.shards.lookup();
    List<DocentClient> clients = new ArrayList<>();
    for (int n = 0; n < MEMBERS; n++) {
      clients.add(
          ensemble.closeAfter(
              DocentClient.builder(ensemble.connectString())
                  .sessionTimeout(Duration.ofSeconds(40))
                  .connect()));
    }
    Stopwatch watch = Stopwatch.createStarted();
    List<Worker> workers = new ArrayList<>();
    for (DocentClient client : clients) {
      workers.add(fleet.join(new Shards(client, Fleet.PATH).member()));
    }
    fleet.awaitCounts(
        workers, Collections.nCopies(MEMBERS, SHARDS / MEMBERS).toArray(Integer[]::new));
    eventually().until(() -> lookup.owners().size() == SHARDS);
    System.out.printf("Joined one by one in %s, with %d grants%n", watch, fleet.newGrants());

    watch.reset().start();
    Futures.all(clients.stream().skip(1).map(DocentClient::closeAsync).toList()).join();
    Worker survivor = workers.get(0);
    fleet.awaitCounts(List.of(survivor), SHARDS);
    System.out.printf("One holds them all after %s%n", watch);

    Map<Integer, Shard> last = Map.copyOf(survivor.running);
    watch.reset().start();
    clients.get(0).close();
    System.out.printf("It has closed after %s%n", watch);
    eventually().until(() -> lookup.owners().isEmpty());
    assertThat(workers)
        .allMatch(worker -> worker.calls.stream().noneMatch(c -> c.startsWith("lost")));

    ensemble.restartAll();
    Worker next = fleet.join(fleet.over(ensemble.newLink()).member());
    fleet.awaitCounts(List.of(next), SHARDS);
    last.forEach(
        (number, shard) ->
            assertThat(Fleet.checkpointOf(next.running.get(number)))
                .isEqualTo("left by " + shard.token()));
  }
}
