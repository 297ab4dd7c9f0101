package dev.docent.spring;

import java.util.List;
import java.util.Optional;
import org.springframework.boot.bootstrap.BootstrapContext;
import org.springframework.boot.bootstrap.DefaultBootstrapContext;
import org.springframework.boot.context.properties.bind.BindHandler;

/** What was settled before there were beans. It is a bean itself afterwards. */
record Bootstrap(BootstrapContext context) {
  /** For a context that no {@code SpringApplication} started. */
  static Bootstrap empty() {
    return new Bootstrap(new DefaultBootstrapContext());
  }

  Optional<DocentConnectionDetails> details() {
    return find(DocentConnectionDetails.class);
  }

  List<DocentClientCustomizer> customizers() {
    return find(DocentClientCustomizer.class).stream().toList();
  }

  Optional<ImportedConfig> importedConfig() {
    return find(ImportedConfig.class);
  }

  /** Spring Cloud's decrypts values. */
  BindHandler bindHandler() {
    return find(BindHandler.class).orElse(BindHandler.DEFAULT);
  }

  private <T> Optional<T> find(Class<T> type) {
    return Optional.ofNullable(context.getOrElse(type, null));
  }
}
