package dev.docent.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;
import dev.docent.membership.ServiceInstance;

class ConfigAndMembershipExamplesTest {
  @EnsembleTest
  void config(Ensemble ensemble) throws Exception {
    assertThat(Stories.toldBy(new ConfigExample(), ensemble))
        .containsExactly(
            "Serving with Limits[requestsPerSecond=100, allowGuests=true]",
            "Pushed Limits[requestsPerSecond=250, allowGuests=true]",
            "After a bad edit, still Limits[requestsPerSecond=250, allowGuests=true]",
            "Rolled back to Limits[requestsPerSecond=250, allowGuests=true]",
            "The value for /config/shop/limits is not valid: it is too fast for me",
            "Connecting as shop with {size=8}",
            "Checkout is on");
    assertThat(Stories.toldBy(new ConfigOfflineExample(), ensemble)).containsExactly("Welcome");
  }

  @EnsembleTest
  void membership(Ensemble ensemble) throws Exception {
    assertThat(Stories.toldBy(new GroupExample(), ensemble))
        .containsExactly("worker-1 is idle", "worker-2 is busy", "worker-1 left");
    assertThat(Stories.toldBy(new PersistentNodeExample(), ensemble))
        .containsExactly("Announced at /endpoints/web-0000000000");
    assertThat(Stories.toldBy(new ServicesExample(), ensemble))
        .containsExactlyInAnyOrder(
            "Calling " + ServiceInstance.of("orders", 8080).hostAndPort(),
            "Calling 192.0.2.2:8080",
            "1 in zone a");
  }
}
