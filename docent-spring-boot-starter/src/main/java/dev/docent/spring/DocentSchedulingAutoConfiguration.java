package dev.docent.spring;

import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.config.TaskManagementConfigUtils;

/**
 * Adds {@link OncePerFleet} to an application that has enabled scheduling. It applies even if
 * Docent is disabled, since those jobs would otherwise run on every instance.
 */
@AutoConfiguration
public final class DocentSchedulingAutoConfiguration {
  private static final String PROCESSOR =
      TaskManagementConfigUtils.SCHEDULED_ANNOTATION_PROCESSOR_BEAN_NAME;

  DocentSchedulingAutoConfiguration() {}

  @Bean
  static BeanFactoryPostProcessor docentFleetScheduling() {
    return beans -> {
      if (beans instanceof BeanDefinitionRegistry registry
          && registry.containsBeanDefinition(PROCESSOR)) {
        RootBeanDefinition processor =
            new RootBeanDefinition(
                FleetScheduling.class,
                () -> new FleetScheduling(new ScheduledTaskRegistrar(), beans));
        processor.setRole(BeanDefinition.ROLE_INFRASTRUCTURE);
        registry.removeBeanDefinition(PROCESSOR);
        registry.registerBeanDefinition(PROCESSOR, processor);
      }
    };
  }
}
