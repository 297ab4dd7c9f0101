package dev.docent.spring;

import dev.docent.core.DocentClientBuilder;
import org.springframework.boot.bootstrap.BootstrapRegistry;

/**
 * A bean that changes the client's settings after the properties have been applied. Config is
 * imported before there are beans: for that, put it in the {@link BootstrapRegistry}.
 */
@FunctionalInterface
public interface DocentClientCustomizer {
  void customize(DocentClientBuilder builder);
}
