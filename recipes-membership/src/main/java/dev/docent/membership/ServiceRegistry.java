package dev.docent.membership;

import dev.docent.core.DocentClient;
import dev.docent.core.recipe.Jackson;
import dev.docent.core.recipe.Operation;
import dev.docent.core.recipe.ZPaths;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/**
 * Names for services: instances register under one, and callers resolve it. It shares its layout
 * and JSON with Curator's {@code ServiceDiscovery}, so each sees the other's instances.
 *
 * <p>It needs {@code jackson-databind} on the class path. It holds nothing itself, so there is
 * nothing to start or close but its registrations and views.
 */
public final class ServiceRegistry {
  private final DocentClient client;
  private final String basePath;

  /**
   * Nothing is sent until it is used.
   *
   * @throws IllegalStateException if Jackson is missing
   */
  public ServiceRegistry(DocentClient client, String basePath) {
    Jackson.require("ServiceRegistry");
    this.client = client;
    this.basePath = ZPaths.checked(basePath);
  }

  /**
   * Registers an instance until the result is closed. An id in use is waited out or refused, as by
   * {@link GroupMember#start()}. A {@linkplain ServiceInstance.Builder#payload(Object) payload} of
   * another class than the other instances' is refused.
   */
  public ServiceRegistration register(ServiceInstance instance) throws InterruptedException {
    return registering(instance).await();
  }

  public CompletableFuture<ServiceRegistration> registerAsync(ServiceInstance instance) {
    return registering(instance).async();
  }

  /** Loads a service's instances, which may be none, and follows them until the view is closed. */
  public ServiceView resolve(String name) throws InterruptedException {
    return resolve(name, instance -> true);
  }

  /**
   * The same, for a view that has only the instances which pass a filter. One that changes so as to
   * pass or fail joins or leaves. The filter runs once for each change, so it should depend on the
   * instance alone. What it throws is among the view's {@linkplain ServiceView#problems problems}.
   */
  public ServiceView resolve(String name, Predicate<ServiceInstance> filter)
      throws InterruptedException {
    return new ServiceView(client.recipes(), pathOf(name), filter).open().await();
  }

  public CompletableFuture<ServiceView> resolveAsync(String name) {
    return resolveAsync(name, instance -> true);
  }

  public CompletableFuture<ServiceView> resolveAsync(
      String name, Predicate<ServiceInstance> filter) {
    return new ServiceView(client.recipes(), pathOf(name), filter).open().async();
  }

  /** The services' names, sorted. One may linger for a minute after its last instance has gone. */
  public List<String> names() throws InterruptedException {
    return client.nodes().children(basePath);
  }

  public CompletableFuture<List<String>> namesAsync() {
    return client.asyncNodes().children(basePath);
  }

  private Operation<ServiceRegistration> registering(ServiceInstance instance) {
    String id = Names.checked("An instance's id", instance.id());
    String service = pathOf(instance.name());
    String path = ZPaths.child(service, id);
    Presence presence = new Presence(client.recipes(), path, InstanceJson.encode(instance));
    return presence.enter(
        new ServiceRegistration(presence, service, instance),
        scope -> PayloadCheck.run(scope, service, instance));
  }

  private String pathOf(String name) {
    return ZPaths.child(basePath, Names.checked("A service's name", name));
  }
}
