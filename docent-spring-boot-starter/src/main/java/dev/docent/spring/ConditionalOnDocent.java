package dev.docent.spring;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Matches unless one of these properties is false, under either prefix. */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@Conditional(ConditionalOnDocent.Switches.class)
@interface ConditionalOnDocent {
  String[] value();

  /** Says in the conditions report which one is off. */
  final class Switches extends SpringBootCondition {
    @Override
    public ConditionOutcome getMatchOutcome(ConditionContext context, AnnotatedTypeMetadata type) {
      PropertyReader read = new PropertyReader(context.getEnvironment());
      return Stream.of(type.getAnnotations().get(ConditionalOnDocent.class).getStringArray("value"))
          .filter(name -> !read.flag(name, true))
          .findFirst()
          .map(name -> ConditionOutcome.noMatch("docent." + name + " is false"))
          .orElseGet(ConditionOutcome::match);
    }
  }
}
