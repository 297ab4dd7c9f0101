package dev.docent.spring;

import com.google.common.cache.CacheBuilder;
import dev.docent.membership.ServiceInstance;
import org.springframework.boot.autoconfigure.preinitialize.BackgroundPreinitializer;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;

/** Loads Jackson and other slow classes on Spring Boot's spare thread, ahead of their first use. */
final class Preinitializer implements BackgroundPreinitializer {
  @Override
  public void preinitialize() {
    DocentProperties.read(
        new PropertyReader(new Binder(new MapConfigurationPropertySource()), BindHandler.DEFAULT));
    if (DocentAutoConfiguration.hasSpringCloud(getClass().getClassLoader())) {
      ServiceInstance.builder("none").address("none").uncheckedPayloadJson("{\"a\":{}}").build();
      CacheBuilder.newBuilder().maximumSize(1).build().put("none", "none");
    }
  }
}
