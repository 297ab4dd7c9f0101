package dev.docent.spring;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import org.springframework.boot.availability.AvailabilityChangeEvent;
import org.springframework.boot.availability.ReadinessState;
import org.springframework.cloud.client.discovery.event.InstancePreRegisteredEvent;
import org.springframework.cloud.client.discovery.event.InstanceRegisteredEvent;
import org.springframework.cloud.client.serviceregistry.AutoServiceRegistration;
import org.springframework.cloud.client.serviceregistry.Registration;
import org.springframework.cloud.client.serviceregistry.ServiceRegistry;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;

/** Has the application registered exactly while it is running and ready for traffic. */
final class ReadyRegistration
    implements AutoServiceRegistration,
        SmartLifecycle,
        ApplicationListener<AvailabilityChangeEvent<ReadinessState>> {
  /** Stops before the leaders, at 1000 below the highest, and the web server's drain, at 1024. */
  private static final int PHASE = Integer.MAX_VALUE - 512;

  private final ServiceRegistry<Registration> registry;
  private final Registration registration;
  private final Duration shutdownDelay;
  private final ApplicationEventPublisher events;
  private volatile boolean running;
  private boolean ready;
  private boolean registered;
  private long callersKnowAt = System.nanoTime();

  ReadyRegistration(
      ServiceRegistry<Registration> registry,
      Registration registration,
      Duration shutdownDelay,
      ApplicationEventPublisher events) {
    this.registry = registry;
    this.registration = registration;
    this.shutdownDelay = shutdownDelay;
    this.events = events;
  }

  @Override
  public synchronized void onApplicationEvent(AvailabilityChangeEvent<ReadinessState> event) {
    ready = event.getState() == ReadinessState.ACCEPTING_TRAFFIC;
    reconcile();
  }

  @Override
  public synchronized void start() {
    running = true;
    reconcile();
  }

  /** Keeps the port open until callers have heard. */
  @Override
  public synchronized void stop() {
    running = false;
    reconcile();
    Uninterruptibles.sleepUninterruptibly(Duration.ofNanos(callersKnowAt - System.nanoTime()));
  }

  @Override
  public boolean isRunning() {
    return running;
  }

  @Override
  public int getPhase() {
    return PHASE;
  }

  private void reconcile() {
    boolean wanted = running && ready && registration.getPort() > 0;
    if (wanted && !registered) {
      events.publishEvent(new InstancePreRegisteredEvent(this, registration));
      registry.register(registration);
      registered = true;
      events.publishEvent(new InstanceRegisteredEvent<>(this, registration));
    } else if (registered && !wanted) {
      registered = false;
      registry.deregister(registration);
      callersKnowAt = System.nanoTime() + shutdownDelay.toNanos();
    }
  }
}
