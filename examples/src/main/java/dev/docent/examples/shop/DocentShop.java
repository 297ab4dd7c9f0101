package dev.docent.examples.shop;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.docent.config.DocentCache;
import dev.docent.core.DocentClient;
import dev.docent.core.Lease;
import dev.docent.core.Node;
import dev.docent.core.Transaction;
import dev.docent.leader.LeaderLatch;
import dev.docent.lock.InterProcessMutex;
import dev.docent.membership.ServiceInstance;
import dev.docent.membership.ServiceRegistry;
import dev.docent.membership.ServiceView;
import dev.docent.sync.DistributedAtomicLong;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** The shop after the move. A sale is now fenced: it lands only while its lock is held. */
public final class DocentShop implements Shop {
  private final DocentClient client;
  private final DistributedAtomicLong orders;
  private final DocentCache stock;
  private final LeaderLatch latch;
  private final ServiceView neighbours;

  public DocentShop(String connectString, String id, String zone) throws InterruptedException {
    client = DocentClient.connect(connectString);
    orders = new DistributedAtomicLong(client, ORDERS);
    stock = DocentCache.watch(client, STOCK);
    latch = new LeaderLatch(client, ELECTION, id);
    latch.start();

    Details details = new Details(zone);
    ServiceRegistry registry = new ServiceRegistry(client, SERVICES);
    registry.register(ServiceInstance.builder(NAME).id(id).port(8080).payload(details).build());
    neighbours =
        registry.resolve(
            NAME, instance -> instance.payload(Details.class).equals(Optional.of(details)));
  }

  @Override
  public void stock(String item, int count) throws InterruptedException {
    InterProcessMutex mutex = new InterProcessMutex(client, LOCKS + item);
    mutex.acquire();
    try {
      client.nodes().createOrSet(STOCK + "/" + item, encode(count));
    } finally {
      mutex.release();
    }
  }

  @Override
  public OptionalLong order(String item) throws InterruptedException {
    String path = STOCK + "/" + item;
    try (Lease lease = new InterProcessMutex(client, LOCKS + item).acquire()) {
      int left = count(client.nodes().get(path));
      if (left == 0) {
        return OptionalLong.empty();
      }
      lease.commit(new Transaction().set(path, encode(left - 1)));
    }
    return OptionalLong.of(orders.incrementAndGet());
  }

  @Override
  public int inStock(String item) {
    return count(stock.get(STOCK + "/" + item));
  }

  @Override
  public List<String> neighbours() {
    return neighbours.available().stream().map(ServiceInstance::id).sorted().toList();
  }

  @Override
  public boolean isLeader() {
    return latch.hasLeadership();
  }

  /** Closing the client ends all that was made with it. */
  @Override
  public void close() {
    client.close();
  }

  private static byte[] encode(int count) {
    return Integer.toString(count).getBytes(UTF_8);
  }

  private static int count(Optional<Node> node) {
    return node.map(present -> Integer.parseInt(present.text())).orElse(0);
  }
}
