package dev.docent.examples.shop;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.List;
import java.util.OptionalLong;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.atomic.AtomicValue;
import org.apache.curator.framework.recipes.atomic.DistributedAtomicLong;
import org.apache.curator.framework.recipes.cache.CuratorCache;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.retry.ExponentialBackoffRetry;
import org.apache.curator.x.discovery.ServiceDiscovery;
import org.apache.curator.x.discovery.ServiceDiscoveryBuilder;
import org.apache.curator.x.discovery.ServiceInstance;
import org.apache.curator.x.discovery.ServiceProvider;

/** The shop before the move. */
public final class CuratorShop implements Shop {
  private final CuratorFramework client;
  private final DistributedAtomicLong orders;
  private final CuratorCache stock;
  private final LeaderLatch latch;
  private final ServiceDiscovery<Details> discovery;
  private final ServiceProvider<Details> neighbours;

  public CuratorShop(String connectString, String id, String zone) throws Exception {
    client =
        CuratorFrameworkFactory.builder()
            .connectString(connectString)
            .ensembleTracker(false)
            .retryPolicy(new ExponentialBackoffRetry(100, 10))
            .build();
    client.start();
    orders = new DistributedAtomicLong(client, ORDERS, new ExponentialBackoffRetry(10, 10));
    stock = CuratorCache.build(client, STOCK);
    stock.start();
    latch = new LeaderLatch(client, ELECTION, id);
    latch.start();

    Details details = new Details(zone);
    ServiceInstance<Details> here =
        ServiceInstance.<Details>builder().name(NAME).id(id).port(8080).payload(details).build();
    discovery =
        ServiceDiscoveryBuilder.builder(Details.class)
            .client(client)
            .basePath(SERVICES)
            .thisInstance(here)
            .build();
    discovery.start();
    neighbours =
        discovery
            .serviceProviderBuilder()
            .serviceName(NAME)
            .additionalFilter(instance -> details.equals(instance.getPayload()))
            .build();
    neighbours.start();
  }

  @Override
  public void stock(String item, int count) throws Exception {
    InterProcessMutex mutex = new InterProcessMutex(client, LOCKS + item);
    mutex.acquire();
    try {
      client
          .create()
          .orSetData()
          .creatingParentsIfNeeded()
          .forPath(STOCK + "/" + item, encode(count));
    } finally {
      mutex.release();
    }
  }

  @Override
  public OptionalLong order(String item) throws Exception {
    String path = STOCK + "/" + item;
    InterProcessMutex mutex = new InterProcessMutex(client, LOCKS + item);
    mutex.acquire();
    try {
      int left =
          client.checkExists().forPath(path) == null ? 0 : decode(client.getData().forPath(path));
      if (left == 0) {
        return OptionalLong.empty();
      }
      client.setData().forPath(path, encode(left - 1));
    } finally {
      mutex.release();
    }
    AtomicValue<Long> number = orders.increment();
    if (!number.succeeded()) {
      throw new IllegalStateException("Too many orders at once");
    }
    return OptionalLong.of(number.postValue());
  }

  @Override
  public int inStock(String item) {
    return stock.get(STOCK + "/" + item).map(node -> decode(node.getData())).orElse(0);
  }

  @Override
  public List<String> neighbours() throws Exception {
    return neighbours.getAllInstances().stream().map(ServiceInstance::getId).sorted().toList();
  }

  @Override
  public boolean isLeader() {
    return latch.hasLeadership();
  }

  @Override
  public void close() throws IOException {
    try (client;
        stock;
        latch;
        discovery) {
      neighbours.close();
    }
  }

  private static byte[] encode(int count) {
    return Integer.toString(count).getBytes(UTF_8);
  }

  private static int decode(byte[] data) {
    return Integer.parseInt(new String(data, UTF_8));
  }
}
