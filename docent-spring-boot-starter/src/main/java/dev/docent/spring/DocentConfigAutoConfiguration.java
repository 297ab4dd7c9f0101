package dev.docent.spring;

import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.cloud.endpoint.event.RefreshEvent;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;

/** Refreshes the application when the config that it imported from ZooKeeper changes. */
@AutoConfiguration(after = DocentAutoConfiguration.class)
@ConditionalOnClass(RefreshEvent.class)
@ConditionalOnDocent({"enabled", "config.watcher.enabled"})
public final class DocentConfigAutoConfiguration {
  DocentConfigAutoConfiguration() {}

  @Bean
  @ConditionalOnBean(ImportedConfig.class)
  @ConditionalOnMissingBean(name = "docentConfigRefresher")
  static ConfigRefresher docentConfigRefresher(
      ImportedConfig config, DocentProperties properties, ApplicationEventPublisher events) {
    return new ConfigRefresher(config, properties.config().quietPeriod(), events);
  }
}
