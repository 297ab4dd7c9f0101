package dev.docent.shop;

import dev.docent.core.DocentClient;
import dev.docent.spring.DocentLock;
import dev.docent.spring.DocentLockRegistry;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.serviceregistry.Registration;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

/** The shop's HTTP interface. */
@RestController
class Counter {
  private final Prices prices;
  private final Registration self;
  private final RestClient fleet;
  private final DocentLockRegistry locks;
  private final DocentClient client;

  Counter(
      Prices prices,
      Registration self,
      RestClient.Builder balanced,
      DocentLockRegistry locks,
      DocentClient client) {
    this.prices = prices;
    this.self = self;
    this.fleet = balanced.baseUrl("http://shop").build();
    this.locks = locks;
    this.client = client;
  }

  @GetMapping("/price")
  String price() {
    return prices.getTea() + " at " + self.getInstanceId();
  }

  /** Asks whichever instance the load balancer picks. */
  @GetMapping("/quote")
  @Nullable String quote() {
    return fleet.get().uri("/price").retrieve().body(String.class);
  }

  /** Gives the order the next number. Under the lock, a plain read and write are enough. */
  @PostMapping("/orders")
  String order() throws InterruptedException {
    DocentLock lock = locks.obtain("orders");
    lock.lock();
    try {
      int number = client.nodes().children("/shop/orders").size() + 1;
      lock.lease().orElseThrow().commit(Ledger.entry("/shop/orders/" + number));
      return "order " + number;
    } finally {
      lock.unlock();
    }
  }
}
