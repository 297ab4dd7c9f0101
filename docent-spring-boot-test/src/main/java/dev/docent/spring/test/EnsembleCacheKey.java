package dev.docent.spring.test;

import static com.google.common.base.Preconditions.checkState;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.test.context.ContextConfigurationAttributes;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.ContextCustomizerFactory;
import org.springframework.test.context.MergedContextConfiguration;
import org.springframework.test.context.TestContextAnnotationUtils;

/** Keeps tests that want different ensembles, or none, from sharing a context. */
final class EnsembleCacheKey implements ContextCustomizerFactory {
  private record Wanted(@Nullable WithEnsemble ensemble) implements ContextCustomizer {
    @Override
    public void customizeContext(
        ConfigurableApplicationContext context, MergedContextConfiguration configuration) {
      checkState(
          context.getBeanFactory().containsSingleton(EnsembleStarter.BEAN),
          "@WithEnsemble needs a context that Spring Boot starts. Add @SpringBootTest.");
    }
  }

  @Override
  public ContextCustomizer createContextCustomizer(
      Class<?> test, List<ContextConfigurationAttributes> attributes) {
    return new Wanted(TestContextAnnotationUtils.findMergedAnnotation(test, WithEnsemble.class));
  }
}
