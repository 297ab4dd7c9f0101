package dev.docent.spring;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** A mistake in an application's properties or dependencies, which stops its start. */
final class SetupException extends IllegalStateException {
  /** Has Spring Boot print it without a stack trace. */
  static final class Analyzer extends AbstractFailureAnalyzer<SetupException> {
    @Override
    protected FailureAnalysis analyze(Throwable failure, SetupException cause) {
      return new FailureAnalysis(cause.problem, cause.remedy, cause);
    }
  }

  private final String problem;
  private final String remedy;

  SetupException(String problem, String remedy) {
    this(problem, remedy, null);
  }

  SetupException(String problem, String remedy, @Nullable Throwable cause) {
    super(problem + " " + remedy, cause);
    this.problem = problem;
    this.remedy = remedy;
  }
}
