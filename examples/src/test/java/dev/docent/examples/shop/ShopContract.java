package dev.docent.examples.shop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.FutureTask;
import java.util.stream.LongStream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** What a fleet of shops must do, whichever library each of its processes uses. */
abstract class ShopContract {
  abstract Shop open(int number, String connectString, String id, String zone) throws Exception;

  @EnsembleTest
  void nothingIsSoldTwiceAndEveryProcessSeesTheStock(Ensemble ensemble) throws Exception {
    List<Shop> fleet = start(ensemble, "east", "east");
    fleet.forEach(ensemble::closeAfter);
    assertThat(fleet.get(1).order("tea")).isEmpty();
    fleet.get(0).stock("tea", 1);
    fleet.get(1).stock("tea", 12);
    eventually().until(() -> fleet.stream().allMatch(shop -> shop.inStock("tea") == 12));

    List<FutureTask<List<Long>>> buyers = fleet.stream().map(ShopContract::buyAll).toList();

    List<Long> orders = new ArrayList<>();
    for (FutureTask<List<Long>> buyer : buyers) {
      orders.addAll(buyer.get());
    }
    assertThat(orders)
        .containsExactlyInAnyOrderElementsOf(LongStream.rangeClosed(1, 12).boxed().toList());
    eventually().until(() -> fleet.stream().allMatch(shop -> shop.inStock("tea") == 0));
  }

  @EnsembleTest
  void processesFindTheirNeighboursAndLeadOneAfterAnother(Ensemble ensemble) throws Exception {
    List<Shop> fleet = start(ensemble, "east", "east", "west");
    eventually()
        .untilAsserted(
            () -> {
              assertThat(fleet.get(0).neighbours()).containsExactly("shop-0", "shop-1");
              assertThat(fleet.get(1).neighbours()).containsExactly("shop-0", "shop-1");
              assertThat(fleet.get(2).neighbours()).containsExactly("shop-2");
            });

    while (!fleet.isEmpty()) {
      eventually().until(() -> fleet.stream().anyMatch(Shop::isLeader));
      List<Shop> leaders = fleet.stream().filter(Shop::isLeader).toList();
      assertThat(leaders).hasSize(1);
      fleet.removeAll(leaders);
      leaders.get(0).close();
    }
  }

  private List<Shop> start(Ensemble ensemble, String... zones) throws Exception {
    List<Shop> fleet = new ArrayList<>();
    for (int i = 0; i < zones.length; i++) {
      fleet.add(open(i, ensemble.connectString(), "shop-" + i, zones[i]));
    }
    return fleet;
  }

  private static FutureTask<List<Long>> buyAll(Shop shop) {
    FutureTask<List<Long>> buyer =
        new FutureTask<>(
            () -> {
              List<Long> orders = new ArrayList<>();
              for (OptionalLong next = shop.order("tea");
                  next.isPresent();
                  next = shop.order("tea")) {
                orders.add(next.getAsLong());
              }
              return orders;
            });
    new Thread(buyer).start();
    return buyer;
  }

  private static ConditionFactory eventually() {
    return Awaitility.await().atMost(Duration.ofSeconds(60)).pollInterval(Duration.ofMillis(10));
  }
}
