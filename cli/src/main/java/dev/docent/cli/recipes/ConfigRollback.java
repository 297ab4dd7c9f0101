package dev.docent.cli.recipes;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.docent.cli.common.Exit;
import dev.docent.cli.common.Failure;
import dev.docent.cli.common.Text;
import dev.docent.config.Config;
import dev.docent.config.Revision;
import dev.docent.core.DocentClient;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "rollback",
    description = {
      "Publish an earlier value again, as a new version, and show it.",
      "Where the value is JSON, versions that are not are passed over."
    },
    footerHeading = Text.EXAMPLES,
    footer = {
      "  docent config rollback /app/limit",
      "  docent config rollback /app/limit 4 --wait"
    })
final class ConfigRollback extends ConfigWrite {
  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "VERSION",
      description = "The version to restore. Default: the previous value.")
  @Nullable Integer version;

  @Override
  protected void run(DocentClient client) throws InterruptedException {
    Config<byte[]> config = publisher(client);
    countSubscribers(config);
    List<Revision<byte[]>> kept = config.history();
    Optional<JsonRule> json = force ? Optional.empty() : ruleOf(kept);
    Function<Revision<?>, Optional<String>> fault =
        revision -> json.flatMap(rule -> rule.faultIn(revision.bytes()));
    Revision<?> chosen = version == null ? previous(kept, fault) : numbered(version, kept, fault);

    Revision<?> present = kept.get(0);
    boolean differs = !Arrays.equals(chosen.bytes(), present.bytes());
    if (differs && !config.compareAndSet(present, chosen.bytes())) {
      throw new Failure(
          Exit.CONFLICT,
          "Someone has just changed %s, so nothing was rolled back. Look at it again."
              .formatted(path));
    }
    int now = present.version() + (differs ? 1 : 0);
    printRestored(now, chosen.version(), chosen.bytes());
    if (waits()) {
      conclude(await(config, now), "");
    }
  }

  /** A present value that only begins as JSON does is the very accident to be undone. */
  private static Optional<JsonRule> ruleOf(List<Revision<byte[]>> kept) {
    for (Revision<byte[]> revision : kept) {
      Optional<JsonRule> rule = JsonRule.setBy(revision.bytes());
      if (rule.isPresent()
          || !new String(revision.bytes(), UTF_8).matches("(?s)\uFEFF?\\s*([{\\[].*)?")) {
        return rule;
      }
    }
    return Optional.empty();
  }

  private Revision<?> previous(
      List<Revision<byte[]>> kept, Function<Revision<?>, Optional<String>> fault) {
    String passedOver = "";
    for (Revision<?> earlier : kept) {
      if (earlier.bytes().length > 0 && !Arrays.equals(earlier.bytes(), kept.get(0).bytes())) {
        if (fault.apply(earlier).isEmpty()) {
          return earlier;
        }
        passedOver = ", or add --force to restore one that is not JSON";
      }
    }
    throw new Failure(
        Exit.REFUSED,
        "%s has no earlier valid value to roll back to. Publish one instead%s."
            .formatted(path, passedOver));
  }

  private Revision<?> numbered(
      int number, List<Revision<byte[]>> kept, Function<Revision<?>, Optional<String>> fault) {
    Revision<?> found = kept.stream().filter(r -> r.version() == number).findFirst().orElse(null);
    if (found == null) {
      throw new Failure(
          Exit.REFUSED,
          "Version %d of %s is not kept. Choose one of %s."
              .formatted(number, path, kept.stream().map(Revision::version).toList()));
    }
    Optional<String> why = fault.apply(found);
    if (why.isPresent()) {
      throw new Failure(
          Exit.REFUSED,
          "%s holds JSON, and version %d is not JSON (%s). Choose another, or add --force."
              .formatted(path, number, why.get()));
    }
    return found;
  }
}
