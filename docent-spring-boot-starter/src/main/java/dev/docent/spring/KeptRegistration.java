package dev.docent.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.docent.core.ConnectionState;
import dev.docent.core.DocentClient;
import dev.docent.membership.ServiceInstance;
import dev.docent.membership.ServiceRegistration;
import dev.docent.membership.ServiceRegistry;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A registration that is tried until it succeeds, since Spring Cloud asks only once. */
final class KeptRegistration {
  private static final Logger LOG = LoggerFactory.getLogger(KeptRegistration.class);

  private final DocentClient client;
  private final ServiceRegistry registry;
  private ServiceInstance wanted;
  private CompletableFuture<ServiceRegistration> attempt = new CompletableFuture<>();
  private boolean withdrawn;

  KeptRegistration(DocentClient client, String root, ServiceInstance instance) {
    this.client = client;
    this.registry = new ServiceRegistry(client, root);
    this.wanted = instance;
  }

  /** Completes as this attempt does. */
  synchronized CompletableFuture<?> tryToRegister() {
    if (withdrawn || client.state() == ConnectionState.CLOSED) {
      return completedFuture(null);
    }
    attempt = registry.registerAsync(wanted);
    attempt.whenComplete(
        (registered, error) -> {
          if (error != null) {
            tryAgainAfter(error);
          }
        });
    return attempt;
  }

  /** Takes effect behind the attempt that is under way, or with the next. */
  synchronized CompletableFuture<?> update(ServiceInstance instance) {
    wanted = instance;
    return attempt.thenCompose(this::writeWanted);
  }

  /** Returns once the node is gone, unless disconnected. */
  void withdraw() {
    CompletableFuture<ServiceRegistration> last;
    synchronized (this) {
      withdrawn = true;
      last = attempt;
    }
    last.cancel(false);
    last.thenAccept(ServiceRegistration::close);
  }

  private synchronized CompletableFuture<Void> writeWanted(ServiceRegistration registered) {
    return registered.updateAsync(wanted);
  }

  private synchronized void tryAgainAfter(Throwable error) {
    if (!withdrawn) {
      LOG.warn("{} is not registered, and Docent keeps trying: {}", wanted, error.getMessage());
      CompletableFuture.delayedExecutor(1, SECONDS).execute(this::tryToRegister);
    }
  }
}
