package dev.docent.spring;

import dev.docent.core.DocentClient;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.service.connection.ConnectionDetails;
import org.springframework.boot.bootstrap.BootstrapRegistry;
import org.springframework.boot.ssl.SslBundle;

/**
 * Where the ensemble is, and who this client is to it. A bean of this type replaces those
 * properties. Config is imported before there are beans: for that, put it in the {@link
 * BootstrapRegistry}.
 */
@FunctionalInterface
public interface DocentConnectionDetails extends ConnectionDetails {
  /** See {@link DocentClient#connect}. */
  String getConnectString();

  /** For ZooKeeper's digest scheme; null for none. */
  default @Nullable String getUsername() {
    return null;
  }

  default @Nullable String getPassword() {
    return null;
  }

  /** Null for plaintext. */
  default @Nullable SslBundle getSslBundle() {
    return null;
  }
}
