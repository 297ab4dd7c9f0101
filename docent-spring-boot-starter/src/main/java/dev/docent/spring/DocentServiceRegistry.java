package dev.docent.spring;

import static java.util.Objects.requireNonNullElse;

import dev.docent.core.DocentClient;
import dev.docent.core.OutcomeUnknownException;
import dev.docent.core.UnavailableException;
import dev.docent.core.recipe.ZPaths;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.cloud.client.serviceregistry.Registration;
import org.springframework.cloud.client.serviceregistry.ServiceRegistry;

/**
 * Keeps any {@link Registration} in the tree, through outages and expired sessions, until it is
 * deregistered. A call throws if the ensemble refuses it; during an outage it takes effect later.
 */
@SuppressWarnings("NullAway") // The interface allows a null registration, which means nothing.
final class DocentServiceRegistry implements ServiceRegistry<Registration>, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(DocentServiceRegistry.class);

  private final DocentClient client;
  private final DiscoveryProperties settings;
  private final Map<String, KeptRegistration> kept = new ConcurrentHashMap<>();

  /** These outlast a deregistration, so that a change of readiness does not undo an operator's. */
  private final Map<String, String> statuses = new ConcurrentHashMap<>();

  DocentServiceRegistry(DocentClient client, DiscoveryProperties settings) {
    this.client = client;
    this.settings = settings;
  }

  @Override
  public void register(Registration registration) {
    String root = ZPaths.parent(settings.pathOf(registration.getServiceId()));
    KeptRegistration fresh = new KeptRegistration(client, root, stored(registration));
    KeptRegistration earlier = kept.putIfAbsent(keyOf(registration), fresh);
    try {
      awaitIfConnected(
          earlier == null ? fresh.tryToRegister() : earlier.update(stored(registration)));
    } catch (RuntimeException refused) {
      deregister(registration);
      throw refused;
    }
  }

  @Override
  public void deregister(Registration registration) {
    Optional.ofNullable(kept.remove(keyOf(registration))).ifPresent(KeptRegistration::withdraw);
  }

  @Override
  public void setStatus(Registration registration, String status) {
    statuses.put(keyOf(registration), status);
    KeptRegistration present = kept.get(keyOf(registration));
    if (present != null) {
      awaitIfConnected(present.update(stored(registration)));
    }
  }

  @Override
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // Spring Cloud's signature.
  public <T> T getStatus(Registration registration) {
    Map<String, String> metadata = requireNonNullElse(registration.getMetadata(), Map.of());
    return (T)
        statuses.getOrDefault(
            keyOf(registration), metadata.getOrDefault(SpringInstances.STATUS, "UP"));
  }

  @Override
  public void close() {
    kept.values().forEach(KeptRegistration::withdraw);
    kept.clear();
  }

  private void awaitIfConnected(CompletableFuture<?> write) {
    try {
      if (client.state().isConnected()) {
        Waits.forResult(client, write, "register the instance");
      }
    } catch (UnavailableException | OutcomeUnknownException | CancellationException e) {
      LOG.debug("The registration goes on in the background, unless it was withdrawn", e);
    }
  }

  private dev.docent.membership.ServiceInstance stored(Registration registration) {
    return SpringInstances.toStored(
        registration, idOf(registration), statuses.get(keyOf(registration)), settings);
  }

  private static String keyOf(Registration registration) {
    return registration.getServiceId() + "/" + idOf(registration);
  }

  private static String idOf(Registration registration) {
    return requireNonNullElse(
        registration.getInstanceId(), registration.getHost() + ":" + registration.getPort());
  }
}
