package dev.docent.spring;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.cache.RemovalNotification;
import dev.docent.core.ChildrenChange;
import dev.docent.core.DocentClient;
import dev.docent.core.DocentException;
import dev.docent.core.Subscription;
import dev.docent.core.UnavailableException;
import dev.docent.core.WatchListener;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.ZPaths;
import dev.docent.membership.ServiceView;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.discovery.event.HeartbeatEvent;
import org.springframework.context.ApplicationEventPublisher;

/** Local views of the services' names, and of each service that has been asked for. */
final class ServiceDirectory implements AutoCloseable {
  /** A gateway may take names from requests, and each view keeps a watch on the ensemble. */
  private static final int MOST_VIEWS = 10_000;

  private final DocentClient client;
  private final DiscoveryProperties settings;
  private final ApplicationEventPublisher events;
  private final AtomicLong beats = new AtomicLong();
  private final LoadingCache<String, CompletableFuture<Service>> services =
      CacheBuilder.newBuilder()
          .maximumSize(MOST_VIEWS)
          .removalListener(ServiceDirectory::closeView)
          .build(CacheLoader.from(this::open));
  private volatile CompletableFuture<List<String>> names = new CompletableFuture<>();
  private @Nullable Subscription namesWatch;

  ServiceDirectory(
      DocentClient client, DiscoveryProperties settings, ApplicationEventPublisher events) {
    this.client = client;
    this.settings = settings;
    this.events = events;
  }

  /** Those that may be called. Only the first look-up of a service waits. */
  CompletableFuture<List<ServiceInstance>> instances(String service) {
    CompletableFuture<Service> view = services.getUnchecked(service);
    if (view.isCompletedExceptionally()) {
      services.asMap().remove(service, view);
      view = services.getUnchecked(service);
    }
    return view.thenApply(Service::instances);
  }

  synchronized CompletableFuture<List<String>> names() {
    if (namesWatch == null) {
      namesWatch = client.watchChildren(settings.root(), new NamesListener());
    }
    // A health check asks for these, and must not wait an outage out.
    if (!client.state().isConnected()) {
      // If this fails them, their arrival is a change, and is announced.
      names.completeExceptionally(
          new UnavailableException(
              "The services cannot be listed until the ensemble has been reached."));
    }
    return names.copy();
  }

  @Override
  public synchronized void close() {
    services.invalidateAll();
    if (namesWatch != null) {
      namesWatch.close();
    }
  }

  private CompletableFuture<Service> open(String service) {
    return Futures.attempt(
        () -> {
          String path = settings.pathOf(service);
          return new dev.docent.membership.ServiceRegistry(client, ZPaths.parent(path))
              .resolveAsync(ZPaths.name(path))
              .thenApply(view -> new Service(service, view).announcingChanges());
        });
  }

  private static void closeView(RemovalNotification<String, CompletableFuture<Service>> removed) {
    requireNonNull(removed.getValue()).thenAccept(service -> service.view.close());
  }

  private void announce() {
    events.publishEvent(new HeartbeatEvent(this, beats.incrementAndGet()));
  }

  private final class NamesListener implements WatchListener<ChildrenChange> {
    @Override
    public void onChange(ChildrenChange change) {
      List<String> latest = List.copyOf(change.names());
      if (!names.complete(latest)) {
        names = completedFuture(latest);
        announce();
      }
    }

    @Override
    public void onError(DocentException error) {
      if (names.isCompletedExceptionally()) {
        names = CompletableFuture.failedFuture(error);
      } else if (!names.completeExceptionally(error)) {
        WatchListener.super.onError(error);
      }
    }
  }

  /** The instances for Spring, and the view's list that they were made from. */
  private record Converted(List<?> from, List<ServiceInstance> instances) {}

  private final class Service {
    private final String name;
    private final ServiceView view;
    private volatile Converted converted = new Converted(List.of(), List.of());

    Service(String name, ServiceView view) {
      this.name = name;
      this.view = view;
    }

    @SuppressWarnings("ReferenceEquality") // The view keeps one list until something changes.
    List<ServiceInstance> instances() {
      var stored = view.available();
      Converted latest = converted;
      if (latest.from != stored) {
        latest =
            new Converted(
                stored,
                stored.stream()
                    .flatMap(instance -> SpringInstances.toSpring(name, instance).stream())
                    .toList());
        converted = latest;
      }
      return latest.instances;
    }

    Service announcingChanges() {
      AtomicReference<List<?>> announced = new AtomicReference<>(view.instances());
      view.subscribe(
          change -> {
            List<?> present = view.instances();
            if (!announced.getAndSet(present).equals(present)) {
              announce();
            }
          });
      return this;
    }
  }
}
