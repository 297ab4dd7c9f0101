package dev.docent.spring;

import dev.docent.core.DocentClient;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.cloud.client.ConditionalOnBlockingDiscoveryEnabled;
import org.springframework.cloud.client.ConditionalOnReactiveDiscoveryEnabled;
import org.springframework.cloud.client.discovery.DiscoveryClient;
import org.springframework.cloud.client.discovery.ReactiveDiscoveryClient;
import org.springframework.cloud.client.serviceregistry.AutoServiceRegistration;
import org.springframework.cloud.client.serviceregistry.Registration;
import org.springframework.cloud.client.serviceregistry.ServiceRegistry;
import org.springframework.cloud.commons.util.InetUtils;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import reactor.core.publisher.Flux;

/** Spring Cloud's discovery and registration, on Spring Cloud ZooKeeper's nodes. */
@AutoConfiguration(
    after = DocentAutoConfiguration.class,
    beforeName = {
      "org.springframework.cloud.client.CommonsClientAutoConfiguration",
      "org.springframework.cloud.client.ReactiveCommonsClientAutoConfiguration",
      "org.springframework.cloud.client.serviceregistry.ServiceRegistryAutoConfiguration"
    })
@ConditionalOnClass(DiscoveryClient.class)
@ConditionalOnBooleanProperty(name = "spring.cloud.discovery.enabled", matchIfMissing = true)
@ConditionalOnDocent({"enabled", "discovery.enabled"})
public final class DocentDiscoveryAutoConfiguration {
  DocentDiscoveryAutoConfiguration() {}

  @Bean
  static ServiceDirectory docentServiceDirectory(
      DocentClient client, DocentProperties properties, ApplicationEventPublisher events) {
    return new ServiceDirectory(client, properties.discovery(), events);
  }

  /** It yields by name, since Spring Cloud asks each of an application's discovery clients. */
  @Configuration(proxyBeanMethods = false)
  @ConditionalOnBlockingDiscoveryEnabled
  static class Blocking {
    @Bean
    @ConditionalOnMissingBean(name = "zookeeperDiscoveryClient")
    static DiscoveryClient zookeeperDiscoveryClient(
        DocentClient client, ServiceDirectory directory, DocentProperties properties) {
      return new DocentDiscoveryClient(client, directory, properties.discovery().order());
    }
  }

  @Bean
  @ConditionalOnMissingBean(ServiceRegistry.class)
  static DocentServiceRegistry zookeeperServiceRegistry(
      DocentClient client, DocentProperties properties) {
    return new DocentServiceRegistry(client, properties.discovery());
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(Flux.class)
  @ConditionalOnReactiveDiscoveryEnabled
  static class Reactive {
    @Bean
    @ConditionalOnMissingBean(name = "zookeeperReactiveDiscoveryClient")
    static ReactiveDiscoveryClient zookeeperReactiveDiscoveryClient(
        ServiceDirectory directory, DocentProperties properties) {
      return new DocentReactiveDiscoveryClient(directory, properties.discovery().order());
    }
  }

  @Bean
  @ConditionalOnMissingBean
  @ConditionalOnBean(DocentServiceRegistry.class)
  static Registration zookeeperRegistration(
      DocentProperties properties, Environment environment, ObjectProvider<InetUtils> network) {
    DiscoveryProperties settings = properties.discovery();
    String host = settings.host().orElseGet(() -> hostOf(network.getObject(), settings));
    return new OwnRegistration(settings, environment, host);
  }

  @Bean
  @ConditionalOnMissingBean(AutoServiceRegistration.class)
  @ConditionalOnBean(DocentServiceRegistry.class)
  @ConditionalOnDocent("discovery.register")
  @ConditionalOnBooleanProperty(
      name = "spring.cloud.service-registry.auto-registration.enabled",
      matchIfMissing = true)
  static ReadyRegistration zookeeperAutoServiceRegistration(
      DocentServiceRegistry registry,
      Registration registration,
      DocentProperties properties,
      ApplicationEventPublisher events) {
    return new ReadyRegistration(
        registry, registration, properties.discovery().shutdownDelay(), events);
  }

  private static String hostOf(InetUtils network, DiscoveryProperties settings) {
    InetUtils.HostInfo host = network.findFirstNonLoopbackHostInfo();
    return settings.preferIpAddress() ? host.getIpAddress() : host.getHostname();
  }
}
