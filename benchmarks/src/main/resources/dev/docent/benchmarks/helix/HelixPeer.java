import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Scanner;
import org.apache.helix.ConfigAccessor;
import org.apache.helix.HelixAdmin;
import org.apache.helix.HelixManager;
import org.apache.helix.HelixManagerFactory;
import org.apache.helix.InstanceType;
import org.apache.helix.NotificationContext;
import org.apache.helix.controller.rebalancer.ConditionBasedRebalancer;
import org.apache.helix.controller.rebalancer.DelayedAutoRebalancer;
import org.apache.helix.controller.rebalancer.strategy.CrushEdRebalanceStrategy;
import org.apache.helix.controller.rebalancer.strategy.StickyRebalanceStrategy;
import org.apache.helix.controller.rebalancer.waged.WagedRebalancer;
import org.apache.helix.manager.zk.ZKHelixAdmin;
import org.apache.helix.model.BuiltInStateModelDefinitions;
import org.apache.helix.model.ClusterConfig;
import org.apache.helix.model.IdealState;
import org.apache.helix.model.InstanceConfig;
import org.apache.helix.model.Message;
import org.apache.helix.model.builder.FullAutoModeISBuilder;
import org.apache.helix.participant.statemachine.StateModel;
import org.apache.helix.participant.statemachine.StateModelFactory;

/**
 * A Helix controller and its participants, each with a client of its own. It is run as source, on
 * Helix's class path, with: servers, cluster, strategy, shards, members.
 *
 * <p>For each line of input (start, join, drain or clear) it prints "=", the nanoseconds until the
 * last callback, and how many shards came online. Everyone is connected beforehand, the extra
 * member too, so a start is only the adding of a resource and a join only the enabling of an
 * instance.
 */
@SuppressWarnings("deprecation") // enableInstance is the plainest way in and out.
public class HelixPeer {
  private static final String RESOURCE = "shards";
  private static final String MODEL = "OnlineOffline";
  private static final long PATIENCE_NANOS = 300_000_000_000L;

  private final String cluster;
  private final String strategy;
  private final int shards;
  private final int members;
  private final HelixAdmin admin;
  private final ConfigAccessor configs;
  private final int[] online;
  private int moves;
  private long lastCall;

  private HelixPeer(String[] args) throws Exception {
    String[] servers = args[0].split(",");
    cluster = args[1];
    strategy = args[2];
    shards = Integer.parseInt(args[3]);
    members = Integer.parseInt(args[4]);
    online = new int[members + 1];
    admin = new ZKHelixAdmin.Builder().setZkAddress(servers[0]).build();
    configs = new ConfigAccessor.Builder().setZkAddress(servers[0]).build();
    admin.addCluster(cluster);
    admin.addStateModelDef(
        cluster, MODEL, BuiltInStateModelDefinitions.OnlineOffline.getStateModelDefinition());
    List<HelixManager> managers = new ArrayList<>();
    for (int n = 0; n <= members; n++) {
      admin.addInstance(cluster, new InstanceConfig(nameOf(n)));
      HelixManager participant =
          HelixManagerFactory.getZKHelixManager(
              cluster, nameOf(n), InstanceType.PARTICIPANT, servers[n % servers.length]);
      participant.getStateMachineEngine().registerStateModelFactory(MODEL, factoryOf(n));
      managers.add(participant);
    }
    admin.enableInstance(cluster, nameOf(members), false);
    managers.add(
        HelixManagerFactory.getZKHelixManager(
            cluster, "controller", InstanceType.CONTROLLER, servers[0]));
    for (HelixManager manager : managers) {
      manager.connect();
    }
  }

  public static void main(String[] args) {
    // A step can take minutes, during which the end of input would go unnoticed.
    ProcessHandle.current()
        .parent()
        .ifPresent(bench -> bench.onExit().thenRun(() -> Runtime.getRuntime().halt(0)));
    try (Scanner steps = new Scanner(System.in)) {
      HelixPeer peer = new HelixPeer(args);
      while (steps.hasNext()) {
        System.out.println("= " + peer.take(steps.next()));
      }
    } catch (Exception e) {
      e.printStackTrace();
    }
    Runtime.getRuntime().halt(0);
  }

  private String take(String step) throws InterruptedException {
    boolean joining = step.equals("join");
    synchronized (this) {
      moves = 0;
    }
    if (step.equals("start")) {
      capAt(members);
    }
    long began = System.nanoTime();
    switch (step) {
      case "start" -> admin.addResource(cluster, RESOURCE, resource());
      case "clear" -> admin.dropResource(cluster, RESOURCE);
      case "join" -> {
        admin.enableInstance(cluster, nameOf(members), true);
        capAt(members + 1);
      }
      default -> {
        capAt(members);
        admin.enableInstance(cluster, nameOf(members), false);
      }
    }
    while (!hasSettled(step.equals("clear") ? 0 : shards, joining, began)) {
      if (System.nanoTime() - began > PATIENCE_NANOS) {
        throw new IllegalStateException("No end of " + step);
      }
      Thread.sleep(20);
    }
    synchronized (this) {
      return (lastCall - began) + " " + moves;
    }
  }

  /** Helix does not say when it is done, so that is when it has been quiet for a while. */
  private synchronized boolean hasSettled(int total, boolean extraServes, long began) {
    return Arrays.stream(online).sum() == total
        && (online[members] > 0) == extraServes
        && lastCall > began
        && System.nanoTime() - lastCall > 400_000L * Math.max(shards, 1000);
  }

  /** The sticky strategy moves a shard only off an instance that is over its cap. */
  private void capAt(int serving) {
    if (strategy.equals("sticky")) {
      ClusterConfig config = configs.getClusterConfig(cluster);
      config.setGlobalMaxPartitionAllowedPerInstance((shards + serving - 1) / serving);
      configs.setClusterConfig(cluster, config);
    }
  }

  private IdealState resource() {
    FullAutoModeISBuilder builder = new FullAutoModeISBuilder(RESOURCE);
    for (int shard = 0; shard < shards; shard++) {
      builder.add(RESOURCE + "_" + shard);
    }
    builder.setStateModel(MODEL).setNumPartitions(shards).setNumReplica(1);
    switch (strategy) {
      case "WAGED" -> builder.setRebalancerClass(WagedRebalancer.class.getName());
      case "sticky" ->
          builder
              .setRebalancerClass(ConditionBasedRebalancer.class.getName())
              .setRebalanceStrategy(StickyRebalanceStrategy.class.getName());
      default ->
          builder
              .setRebalancerClass(DelayedAutoRebalancer.class.getName())
              .setRebalanceStrategy(CrushEdRebalanceStrategy.class.getName());
    }
    return builder.build();
  }

  private static String nameOf(int member) {
    return "member_" + member;
  }

  private synchronized void onChange(int member, int change) {
    online[member] += change;
    moves += Math.max(0, change);
    lastCall = System.nanoTime();
  }

  private StateModelFactory<StateModel> factoryOf(int member) {
    return new StateModelFactory<>() {
      @Override
      public StateModel createNewStateModel(String resource, String partition) {
        return new Model(member);
      }
    };
  }

  /** Helix finds these methods by name. */
  public class Model extends StateModel {
    private final int member;

    Model(int member) {
      this.member = member;
    }

    public void onBecomeOnlineFromOffline(Message message, NotificationContext context) {
      onChange(member, 1);
    }

    public void onBecomeOfflineFromOnline(Message message, NotificationContext context) {
      onChange(member, -1);
    }

    public void onBecomeDroppedFromOffline(Message message, NotificationContext context) {}
  }
}
