package dev.docent.cli.demo;

import dev.docent.cli.common.Identity;
import dev.docent.cli.common.TerminalUser;
import dev.docent.cli.common.Text;
import dev.docent.cluster.BundledEngine;
import dev.docent.cluster.ClusterSettings;
import dev.docent.cluster.LocalCluster;
import dev.docent.cluster.MemberStatus;
import dev.docent.cluster.Role;
import java.io.IOException;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "demo",
    description = {
      "Tour the recipes while an ensemble fails, and check that they held.",
      "Starts its own ensemble, kills its leader and cuts off a lock's holder. Exits with 1 if a"
          + " guarantee was broken."
    },
    footerHeading = Text.EXAMPLES,
    footer = {"  docent demo", "  docent demo --connect zk1:2181,zk2:2181"})
public final class DemoCommand extends TerminalUser implements Callable<Integer> {
  @Option(
      names = {"-c", "--connect"},
      paramLabel = "HOSTS",
      description =
          "Run the lock's part on this ensemble instead, in a subtree that is removed afterwards."
              + " No server is disturbed.")
  @Nullable String hosts;

  @Mixin Identity identity = new Identity();

  @Override
  public Integer call() throws IOException, InterruptedException {
    Narrator narrator = new Narrator(terminal());
    if (hosts != null) {
      tourLock(hosts, narrator);
    } else {
      tourEverything(narrator);
    }
    return narrator.conclude().code();
  }

  private void tourLock(String existing, Narrator narrator)
      throws IOException, InterruptedException {
    try (Cast cast = new Cast(existing, identity)) {
      cast.assemble();
      narrator.chapter("Three clients get to work on " + existing);
      LockTour lock = new LockTour(cast, narrator);
      lock.startContending();
      lock.watchARound();
      lock.stopContending();

      narrator.chapter("A fourth client takes the lock, and is cut off");
      lock.cutOff(cast.addVictim());

      narrator.chapter("The audit");
      lock.audit();
    }
  }

  private void tourEverything(Narrator narrator) throws IOException, InterruptedException {
    narrator.chapter("An ensemble of three starts in this process");
    try (LocalCluster cluster = LocalCluster.start(new BundledEngine(), ClusterSettings.of(3));
        Cast cast = new Cast(cluster.connectString(), identity)) {
      describe(cluster, narrator);
      cast.assemble();

      narrator.chapter("Three clients get to work");
      RecipeTour recipes = new RecipeTour(cast, narrator);
      ShardTour shards = new ShardTour(cast, narrator);
      LockTour lock = new LockTour(cast, narrator);
      lock.startContending();
      lock.watchARound();

      narrator.chapter("The ensemble's leader is killed");
      failOver(cluster, narrator);
      lock.watchARound();
      lock.stopContending();
      recipes.afterFailover();
      shards.afterFailover();

      narrator.chapter("A fourth client takes the lock, and is cut off");
      Cast.Victim victim = cast.addVictim();
      recipes.involve(victim);
      shards.involve(victim);
      lock.cutOff(victim);
      recipes.afterCutOff();
      shards.afterCutOff();

      narrator.chapter("The audit");
      lock.audit();
      recipes.audit();
      shards.audit();
    }
  }

  private static void failOver(LocalCluster cluster, Narrator narrator) {
    int old = cluster.leader();
    narrator.say("killing member %d while the lock changes hands", old);
    cluster.kill(old);
    cluster.awaitServing();
    narrator.say("member %d has been elected", cluster.leader());
    describe(cluster, narrator);
  }

  private static void describe(LocalCluster cluster, Narrator narrator) {
    for (int id : cluster.members()) {
      MemberStatus status = cluster.status(id);
      String role = status.role().name().toLowerCase(Locale.ROOT);
      if (status.role() == Role.STOPPED) {
        narrator.say("member %d: %s", id, role);
      } else {
        narrator.say(
            "member %d: %-8s  epoch %d  zxid %s",
            id, role, status.epoch(), Text.hex(status.zxid()));
      }
    }
  }
}
