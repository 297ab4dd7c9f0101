package dev.docent.spring;

import dev.docent.core.DocentClient;
import org.springframework.beans.factory.BeanRegistrar;
import org.springframework.beans.factory.BeanRegistry;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.integration.leader.DefaultCandidate;
import org.springframework.integration.support.locks.LockRegistry;

/** Spring Integration's lock registry, and an election for each role in the properties. */
@AutoConfiguration(after = DocentAutoConfiguration.class)
@ConditionalOnClass(LockRegistry.class)
@ConditionalOnDocent("enabled")
@Import(DocentIntegrationAutoConfiguration.Elections.class)
public final class DocentIntegrationAutoConfiguration {
  DocentIntegrationAutoConfiguration() {}

  @Bean
  @ConditionalOnMissingBean(LockRegistry.class)
  static DocentLockRegistry docentLockRegistry(DocentClient client, DocentProperties properties) {
    return new DocentLockRegistry(client, properties.lockRoot());
  }

  static final class Elections implements BeanRegistrar {
    @Override
    public void register(BeanRegistry registry, Environment environment) {
      for (String role : new PropertyReader(environment).paths("integration.leader-roles")) {
        registry.registerBean(
            role + "LeaderInitiator",
            DocentLeaderInitiator.class,
            bean -> bean.supplier(beans -> initiator(beans, role)));
      }
    }

    private static DocentLeaderInitiator initiator(
        BeanRegistry.SupplierContext beans, String role) {
      DocentClient client = beans.bean(DocentClient.class);
      return new DocentLeaderInitiator(
          client,
          new DefaultCandidate(client.recipes().clientName(), role),
          beans.bean(DocentProperties.class).leaderRoot());
    }
  }
}
