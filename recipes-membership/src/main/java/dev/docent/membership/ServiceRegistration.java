package dev.docent.membership;

import static com.google.common.base.Preconditions.checkArgument;

import dev.docent.core.DocentException;
import dev.docent.core.recipe.Operation;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Keeps an instance registered, with the guarantees of a {@link GroupMember}: it is put back after
 * an expiry or a deletion, until this is closed.
 */
public final class ServiceRegistration implements AutoCloseable {
  private final Presence presence;
  private final String service;
  private final ServiceInstance original;

  ServiceRegistration(Presence presence, String service, ServiceInstance original) {
    this.presence = presence;
    this.service = service;
    this.original = original;
  }

  /** The instance as last registered or updated. */
  public ServiceInstance instance() {
    return InstanceJson.decode(presence.wanted());
  }

  /**
   * Replaces the instance by one of the same name and id, such as {@code
   * instance().toBuilder().enabled(false).build()}. If the call times out, it is still written when
   * it can be.
   */
  public void update(ServiceInstance instance) throws InterruptedException {
    updating(instance).await();
  }

  public CompletableFuture<Void> updateAsync(ServiceInstance instance) {
    return updating(instance).async();
  }

  /** Whether the client is connected and the instance was in place when last seen. */
  public boolean isRegistered() {
    return presence.isPresent();
  }

  /** What keeps it from registering again, such as a process that took its id meanwhile. */
  public Optional<DocentException> problem() {
    return presence.problem();
  }

  /** Unregisters, as {@link GroupMember#close()} leaves. */
  @Override
  public void close() {
    presence.leave().awaitUninterruptibly();
  }

  public CompletableFuture<Void> closeAsync() {
    return presence.leave().async(left -> null);
  }

  private Operation<Void> updating(ServiceInstance instance) {
    checkArgument(
        instance.name().equals(original.name()) && instance.id().equals(original.id()),
        "This registration is for %s, not %s. Start from instance().toBuilder().",
        original,
        instance);
    boolean sameClass =
        instance.classToCheck().equals(instance().payloadJson().flatMap(Payloads::kindOf));
    return presence.set(
        InstanceJson.encode(instance),
        sameClass ? Presence.NO_CHECK : scope -> PayloadCheck.run(scope, service, instance));
  }
}
