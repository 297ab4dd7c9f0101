package dev.docent.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.docent.config.Config;
import dev.docent.config.ConfigBundle;
import dev.docent.config.ConfigTree;
import dev.docent.config.LiveValue;
import dev.docent.config.Revision;
import dev.docent.config.Rollout;
import dev.docent.core.Codec;
import dev.docent.core.DocentClient;
import dev.docent.core.DocentException;
import dev.docent.core.WatchListener;
import java.io.PrintStream;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;

/** Pushes a value to a subscriber, survives a bad edit, and rolls back. */
final class ConfigExample implements Example {
  record Limits(int requestsPerSecond, boolean allowGuests) {}

  @Override
  public void run(String connectString, PrintStream out) throws InterruptedException {
    try (DocentClient client = DocentClient.connect(connectString)) {
      Config<Limits> config =
          new Config<>(client, "/config/shop/limits", Codec.json(Limits.class))
              .withValidator(limits -> limits.requestsPerSecond() > 0, "the rate must be positive");
      config.publish(new Limits(100, true));

      BlockingQueue<Limits> heard = new LinkedBlockingQueue<>();
      try (LiveValue<Limits> live = config.watch(heard::add)) {
        out.println("Serving with " + live.get()); // local and lock-free
        heard.take(); // the listener hears the current value first
        config.update(limits -> new Limits(250, limits.allowGuests()));
        out.println("Pushed " + heard.take());
      }
      breakByHand(client, config, out);
      editWithCare(config, out);
      pushToTheFleet(config, out);
      keysThatChangeTogether(client, out);
      subtree(client, out);
    }
  }

  private static void breakByHand(DocentClient client, Config<Limits> config, PrintStream out)
      throws InterruptedException {
    CountDownLatch reported = new CountDownLatch(1);
    WatchListener<Limits> listener =
        new WatchListener<Limits>() {
          @Override
          public void onChange(Limits limits) {}

          @Override
          public void onError(DocentException error) {
            reported.countDown();
          }
        };
    try (LiveValue<Limits> live = config.watch(listener)) {
      client.nodes().set("/config/shop/limits", "{\"requestsPerSecond\": ".getBytes(UTF_8));
      reported.await();
      out.println("After a bad edit, still " + live.get());
    }
    config.rollback();
  }

  private static void editWithCare(Config<Limits> config, PrintStream out)
      throws InterruptedException {
    Revision<Limits> seen = config.read().orElseThrow();
    if (config.compareAndSet(seen, new Limits(50, false))) {
      config.rollbackTo(seen.version());
    }
    out.println("Rolled back to " + config.history().get(0).value());
  }

  private static void pushToTheFleet(Config<Limits> config, PrintStream out)
      throws InterruptedException {
    Config<Limits> onSmallHost =
        config.withValidator(limits -> limits.requestsPerSecond() < 1000, "it is too fast for me");
    try (LiveValue<Limits> live = onSmallHost.reporting().watch()) {
      Limits before = live.get();
      int version = config.publish(new Limits(5000, true));
      Rollout rollout = config.awaitRollout(version, 1, Duration.ofSeconds(30));
      if (rollout.outcome() == Rollout.Outcome.REFUSED) {
        out.println(rollout.reports(Rollout.State.REFUSED).get(0).reason());
        config.compareAndSet(version, before); // never over someone else's later change
      }
    }
  }

  private static void keysThatChangeTogether(DocentClient client, PrintStream out)
      throws InterruptedException {
    ConfigBundle.Key<String> user = ConfigBundle.key("user", Codec.text());
    ConfigBundle.Key<Map<String, String>> pool = ConfigBundle.key("pool", Codec.properties());
    Config<ConfigBundle> database =
        new Config<>(client, "/config/database", ConfigBundle.codec(user, pool));
    database.publish(ConfigBundle.empty().with(user, "shop").with(pool, Map.of("size", "8")));

    try (LiveValue<ConfigBundle> live = database.watch()) {
      ConfigBundle now = live.get(); // take it once, and both keys are of one version
      out.println("Connecting as " + now.get(user) + " with " + now.get(pool));
    }
  }

  private static void subtree(DocentClient client, PrintStream out) throws InterruptedException {
    new Config<>(client, "/config/flags/checkout", Codec.text()).publish("on");
    try (ConfigTree<String> flags = ConfigTree.watch(client, "/config/flags", Codec.text())) {
      out.println("Checkout is " + flags.get("/config/flags/checkout").orElse("off"));
    }
  }
}
