package dev.docent.cli.recipes;

import static java.util.Objects.requireNonNullElse;

import dev.docent.cli.common.Exit;
import dev.docent.cli.common.Failure;
import dev.docent.cli.common.Json;
import dev.docent.cli.common.Text;
import dev.docent.config.Config;
import dev.docent.config.Rollout;
import dev.docent.core.DocentClient;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Stack;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.IParameterPreprocessor;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** What a put and a rollback share: who publishes, and the wait for the subscribers. */
abstract class ConfigWrite extends ConfigCommand.Action {
  private static final int DEFAULT_WAIT_SECONDS = 30;

  @Option(
      names = {"-w", "--wait"},
      arity = "0..1",
      fallbackValue = DEFAULT_WAIT_SECONDS + "s",
      preprocessor = TimeOrValue.class,
      paramLabel = "TIME",
      description =
          "Wait until all subscribers that report have applied it. Exit with 77 if one refuses, 73 if another value replaces it, and 75 after TIME. Default: ${FALLBACK-VALUE}.")
  @Nullable Duration patience;

  @Option(
      names = "--expect",
      paramLabel = "N",
      description =
          "Wait, and for at least this many subscribers. Default: as many as reported before, or 1.")
  @Nullable Integer subscribers;

  @Option(names = "--force", description = "Let a value that is not JSON replace one that is.")
  boolean force;

  @Option(
      names = "--name",
      paramLabel = "TEXT",
      description = "The publisher, for the history. Default: user (pid@host).")
  @Nullable String name;

  private int reportedBefore;

  @Override
  protected void checkArguments() {
    if (subscribers != null && subscribers < 1) {
      throw new Failure(Exit.USAGE, "--expect takes 1 or more, not " + subscribers + ".");
    }
  }

  boolean waits() {
    return patience != null || subscribers != null;
  }

  final Config<byte[]> publisher(DocentClient client) {
    String user =
        "%s (%s)".formatted(System.getProperty("user.name"), client.recipes().clientName());
    return config(client).allowingEmpty().publishingAs(requireNonNullElse(name, user));
  }

  /** Before the write, since a subscriber that the new value kills takes its report with it. */
  final void countSubscribers(Config<byte[]> config) throws InterruptedException {
    if (waits() && subscribers == null) {
      reportedBefore = config.rollout().map(before -> before.reports().size()).orElse(0);
    }
  }

  final String isAt(int version) {
    return "%s is at version %d.".formatted(path, version);
  }

  final void printRestored(int version, int from, byte[] value) {
    output.print(
        List.of(
            isAt(version), "  restored from version %d: %s".formatted(from, Text.preview(value))),
        () -> Json.withData(json(version).put("restored", from), value));
  }

  final Rollout await(Config<byte[]> config, int version) throws InterruptedException {
    Rollout rollout =
        config.awaitRollout(
            version,
            requireNonNullElse(subscribers, Math.max(1, reportedBefore)),
            requireNonNullElse(patience, Duration.ofSeconds(DEFAULT_WAIT_SECONDS)));
    print(rollout);
    return rollout;
  }

  /** Fails unless all have applied it, with the sequel as its last sentence. */
  final void conclude(Rollout rollout, String sequel) {
    String version = "Version %d of %s".formatted(rollout.version(), path);
    switch (rollout.outcome()) {
      case APPLIED -> {}
      case REFUSED ->
          throw new Failure(
              Exit.REFUSED,
              "%s was refused. %s"
                  .formatted(
                      version,
                      sequel.isEmpty() ? "It stays until it is rolled back or replaced." : sequel));
      case REPLACED ->
          throw new Failure(Exit.CONFLICT, version + " was replaced before all had applied it.");
      case PENDING ->
          throw new Failure(
              Exit.TIMED_OUT,
              "%s stays published, but time ran out. %s"
                  .formatted(version, whyTimeRanOut(rollout)));
    }
  }

  private String whyTimeRanOut(Rollout rollout) {
    int left = reportedBefore - rollout.reports().size();
    return left > 0
        ? "%s reported before it, and %d left. See whether the value stopped them."
            .formatted(Text.count(reportedBefore, "subscriber"), left)
        : whyPending(rollout);
  }

  /** Tells the optional time after {@code --wait} from a path or value that follows it. */
  static final class TimeOrValue implements IParameterPreprocessor {
    @Override
    public boolean preprocess(
        Stack<String> rest, CommandSpec command, ArgSpec option, Map<String, Object> info) {
      if (rest.isEmpty() || !" ".equals(info.get("separator"))) {
        return false;
      }
      boolean hasValue = !command.positionalParameters().get(1).originalStringValues().isEmpty();
      if (rest.peek().matches("[\\d.]+") && !hasValue) {
        throw new ParameterException(
            command.commandLine(),
            "'%s' could be the time to wait. If it is, write --wait=%1$s; if not, put --wait last"
                .formatted(rest.peek()));
      }
      if (!rest.peek().matches("\\d.*")) {
        rest.push(DEFAULT_WAIT_SECONDS + "s");
      }
      return false;
    }
  }
}
