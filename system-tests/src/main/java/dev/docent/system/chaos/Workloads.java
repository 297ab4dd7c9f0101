package dev.docent.system.chaos;

import dev.docent.core.DocentClient;
import dev.docent.core.DocentClientBuilder;
import dev.docent.core.Lease;
import dev.docent.harness.Actor;
import dev.docent.harness.Call;
import dev.docent.harness.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The list of workloads, and what they share. */
final class Workloads {
  /** A timed wait for a lease. */
  interface TimedAcquire {
    Optional<Lease> within(Duration patience) throws InterruptedException;
  }

  private Workloads() {}

  static List<Workload> all() {
    List<Workload> all = new ArrayList<>();
    all.add(new MutexWorkload());
    all.add(new ReadWriteWorkload());
    all.add(new SemaphoreWorkload());
    all.add(new LeaderWorkload());
    all.add(new RegisterWorkload());
    all.add(new QueueWorkload());
    all.add(new ConfigWorkload());
    all.add(new TopicWorkload());
    all.add(new MembershipWorkload());
    all.add(new CounterWorkload());
    all.add(new ShardWorkload());
    return all;
  }

  /** Records one wait for a lease. One in four is brief, so that waiters also give up. */
  static Optional<Lease> attempt(Actor actor, String operation, TimedAcquire acquire)
      throws InterruptedException {
    Duration patience = Duration.ofMillis(actor.random().nextInt(4) == 0 ? 15 : 3000);
    Call call = actor.begin(operation);
    Optional<Lease> granted = acquire.within(patience);
    granted.ifPresentOrElse(lease -> call.ok(), call::refused);
    return granted;
  }

  /** A connected client on the actor's link, closed at the end of the run. */
  static DocentClient connect(Actor actor) {
    return actor.closeAfter(builder(actor).connect());
  }

  static DocentClientBuilder builder(Actor actor) {
    return DocentClient.builder(actor.connectString())
        .sessionTimeout(actor.sessionTimeout())
        .connectTimeout(Duration.ofMinutes(1))
        .name(actor.name());
  }
}
