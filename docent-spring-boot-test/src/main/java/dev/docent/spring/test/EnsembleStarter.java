package dev.docent.spring.test;

import dev.docent.cluster.Link;
import dev.docent.harness.Ensemble;
import dev.docent.spring.DocentConnectionDetails;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.boot.context.event.ApplicationEnvironmentPreparedEvent;
import org.springframework.boot.context.event.ApplicationFailedEvent;
import org.springframework.boot.context.event.SpringApplicationEvent;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ApplicationListener;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.core.PriorityOrdered;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.test.context.TestContextAnnotationUtils;
import org.springframework.test.context.support.TestPropertySourceUtils;

/**
 * Starts the ensemble that {@link WithEnsemble} asks for. A context customizer would come after the
 * import of config, so this looks at the main class, which for a test is the test's.
 */
final class EnsembleStarter implements ApplicationListener<SpringApplicationEvent>, Ordered {
  static final String BEAN = "docentEnsemble";

  private @Nullable Ensemble ensemble;

  /** Ahead of the listener that imports config. */
  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  @Override
  public void onApplicationEvent(SpringApplicationEvent event) {
    Class<?> main = event.getSpringApplication().getMainApplicationClass();
    if (event instanceof ApplicationEnvironmentPreparedEvent prepared && main != null) {
      WithEnsemble wanted =
          TestContextAnnotationUtils.findMergedAnnotation(main, WithEnsemble.class);
      if (wanted != null) {
        start(wanted, prepared);
        keepTestPropertiesOnRefresh(prepared.getEnvironment());
      }
    } else if (event instanceof ApplicationFailedEvent && ensemble != null) {
      ensemble.close();
    }
  }

  private void start(WithEnsemble wanted, ApplicationEnvironmentPreparedEvent event) {
    Ensemble started = Ensemble.start(wanted.engine(), wanted.members());
    ensemble = started;
    Link link = started.newLink();
    DocentConnectionDetails details = link::connectString;
    event.getBootstrapContext().register(DocentConnectionDetails.class, context -> details);
    event.getSpringApplication().addInitializers(new Beans(started, link));
  }

  /** Spring Cloud would import the config again without them, and so perhaps not at all. */
  private static void keepTestPropertiesOnRefresh(ConfigurableEnvironment environment) {
    Map<String, Object> retain =
        Map.of(
            "spring.cloud.refresh.additional-property-sources-to-retain",
            TestPropertySourceUtils.INLINED_PROPERTIES_PROPERTY_SOURCE_NAME);
    environment.getPropertySources().addLast(new MapPropertySource("docentTest", retain));
  }

  /** It comes first, so that the ensemble is destroyed last. */
  private record Beans(Ensemble ensemble, Link link)
      implements ApplicationContextInitializer<GenericApplicationContext>, PriorityOrdered {
    @Override
    public void initialize(GenericApplicationContext context) {
      DefaultListableBeanFactory beans = context.getDefaultListableBeanFactory();
      beans.registerSingleton(BEAN, ensemble);
      beans.registerDisposableBean(BEAN, ensemble::close);
      beans.registerSingleton("docentLink", link);
    }

    @Override
    public int getOrder() {
      return HIGHEST_PRECEDENCE;
    }
  }
}
