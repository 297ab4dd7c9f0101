package dev.docent.spring;

import dev.docent.core.Lease;
import io.micrometer.observation.ObservationRegistry;
import java.lang.reflect.Method;
import java.time.Instant;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.support.DefaultScheduledTaskObservationConvention;
import org.springframework.scheduling.support.ScheduledTaskObservationContext;
import org.springframework.scheduling.support.ScheduledTaskObservationDocumentation;
import org.springframework.util.ReflectionUtils;

/** A bean's {@link OncePerFleet} method, which is called as Spring calls a scheduled one. */
final class JobMethod {
  private final Object bean;
  private final Method method;
  private final Supplier<ObservationRegistry> observations;

  JobMethod(Object bean, Method method, Supplier<ObservationRegistry> observations) {
    this.bean = bean;
    this.method = AopUtils.selectInvocableMethod(method, bean.getClass());
    this.observations = observations;
    ReflectionUtils.makeAccessible(this.method);
  }

  /** Refuses a method that could not be run under its lease. */
  static void check(Method method, boolean hasCron) {
    if (method.getReturnType() != void.class
        || AnnotatedElementUtils.hasAnnotation(method, Async.class)
        || AnnotatedElementUtils.hasAnnotation(method.getDeclaringClass(), Async.class)) {
      throw new SetupException(
          "The @OncePerFleet method " + nameOf(method) + " could go on after its lease is closed.",
          "Have it return void when its work is done, and remove any @Async.");
    }
    for (Class<?> type : method.getParameterTypes()) {
      if (type != Lease.class && !(hasCron && type == Instant.class)) {
        throw new SetupException(
            "The @OncePerFleet method %s takes a %s.".formatted(nameOf(method), type.getName()),
            "It may take a Lease and, if it has a cron expression, an Instant.");
      }
    }
  }

  static String nameOf(Method method) {
    return method.getDeclaringClass().getName() + "." + method.getName();
  }

  void call(Lease lease, @Nullable Instant due) {
    Object[] arguments =
        Stream.of(method.getParameterTypes())
            .map(type -> type == Lease.class ? new BorrowedLease(lease) : due)
            .toArray();
    ScheduledTaskObservationContext context = new ScheduledTaskObservationContext(bean, method);
    ScheduledTaskObservationDocumentation.TASKS_SCHEDULED_EXECUTION
        .observation(
            null,
            new DefaultScheduledTaskObservationConvention(),
            () -> context,
            observations.get())
        .observe(
            () -> {
              ReflectionUtils.invokeMethod(method, bean, arguments);
              context.setComplete(true);
            });
  }
}
