package dev.docent.spring.test;

import dev.docent.cluster.Link;
import dev.docent.harness.EngineKind;
import dev.docent.harness.Ensemble;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.test.context.ContextCustomizerFactories;

/**
 * Gives a {@code @SpringBootTest} an ensemble of its own, in place of any that its properties name.
 * It runs before config is imported, and until the context is closed. On a main class it does the
 * same for a run at a desk.
 *
 * <p>The {@link Ensemble} is a bean, and so is the {@link Link} through which the application
 * reaches it. Tests with equal annotations may share a context, and then share its tree.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@ContextCustomizerFactories(EnsembleCacheKey.class)
public @interface WithEnsemble {
  /** 1, 3 or 5. */
  int members() default 1;

  /** Whose servers to run. */
  EngineKind engine() default EngineKind.BUNDLED;
}
