package dev.docent.simulation;

import dev.docent.core.internal.runtime.Driver;
import dev.docent.core.internal.runtime.Platform;
import dev.docent.core.internal.runtime.Platform.Probe.Verdict;
import dev.docent.core.internal.settings.Settings;
import dev.docent.core.recipe.Registration;
import dev.docent.ensemble.internal.simulation.SimulatedMember;
import dev.docent.ensemble.internal.simulation.World;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Gives a client its machine in place of the JVM. Every task is an event of its own. */
final class SimulatedPlatform implements Platform {
  private final Stage stage;
  private final World world;
  private final Machine machine;
  private final SimulatedConnection.Ambush ambush;
  private final List<Socket> sockets = new ArrayList<>();
  private long callbacksStalledUntil;
  private boolean closed;

  SimulatedPlatform(Stage stage, Machine machine, SimulatedConnection.Ambush ambush) {
    this.stage = stage;
    this.world = stage.world();
    this.machine = machine;
    this.ambush = ambush;
  }

  /** The connections that are open or being made, oldest first. */
  List<Socket> sockets() {
    sockets.removeIf(Socket::isOver);
    return List.copyOf(sockets);
  }

  @Override
  public long now() {
    stage.watchdog().checkNoOtherThread();
    return machine.nanos();
  }

  @Override
  public long wallMillis() {
    return machine.wallMillis();
  }

  @Override
  public RandomGenerator random() {
    return world.random;
  }

  @Override
  public int threshold(int usual) {
    return world.random.nextInt(3) == 0 ? usual : 1 + world.random.nextInt(3);
  }

  @Override
  public UUID newId() {
    return new UUID(world.random.nextLong(), world.random.nextLong());
  }

  @Override
  public String processName() {
    return machine.name;
  }

  @Override
  public Registration schedule(Duration delay, Runnable task) {
    return closed
        ? Registration.NONE
        : machine.schedule(TimeUnit.NANOSECONDS.convert(delay), task)::run;
  }

  @Override
  public Executor callbacks() {
    return task ->
        machine.after(
            Math.max(0, callbacksStalledUntil - world.nanos()) + world.delay(Machine.WAKE_UP),
            task);
  }

  void stallCallbacks(long duration) {
    callbacksStalledUntil = Math.max(callbacksStalledUntil, world.nanos() + duration);
  }

  @Override
  public Executor workers() {
    return callbacks();
  }

  @Override
  public void checkMayBlock(String what) {
    throw stage.watchdog().blocked("Waiting to " + what);
  }

  @Override
  public Registration probe(Settings settings, InetSocketAddress address, Consumer<Probe> answer) {
    SimulatedMember member = stage.cluster().members().get(address.getPort() - 1);
    AtomicBoolean wanted = new AtomicBoolean(true);
    Runnable reply =
        () -> {
          Probe probe =
              member.isServing()
                  ? new Probe(Verdict.SERVING, address, "it serves")
                  : new Probe(Verdict.DOWN, address, "it is down, or has no quorum");
          machine.after(
              machine.inbound.delay(),
              () -> {
                if (wanted.get()) {
                  answer.accept(probe);
                }
              });
        };
    world.after(
        machine.outbound.delay(),
        () -> {
          if (member.isUp()) {
            member.life().handle(reply);
          } else {
            reply.run();
          }
        });
    return () -> wanted.set(false);
  }

  @Override
  public Registration connect(
      Settings settings,
      InetSocketAddress member,
      Duration sessionTimeout,
      Driver.@Nullable SessionKey resume,
      Driver.Listener listener) {
    SimulatedConnection connection =
        new SimulatedConnection(
            stage,
            machine,
            member.getPort(),
            sessionTimeout,
            resume,
            settings.credentials(),
            listener,
            ambush);
    sockets.add(connection.socket);
    return connection::hangUp;
  }

  @Override
  public void close() {
    closed = true;
    machine.cancelTimers();
  }
}
