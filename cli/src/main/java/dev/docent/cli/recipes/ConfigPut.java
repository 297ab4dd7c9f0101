package dev.docent.cli.recipes;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.docent.cli.common.Exit;
import dev.docent.cli.common.Failure;
import dev.docent.cli.common.Text;
import dev.docent.config.Config;
import dev.docent.config.Revision;
import dev.docent.config.Rollout;
import dev.docent.core.DocentClient;
import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "put",
    description = {
      "Publish a value, and keep the old one in its history.",
      "A value that replaces a JSON object or array must be JSON."
    },
    footerHeading = Text.EXAMPLES,
    footer = {
      "  docent config put /app/limit 250",
      "  docent config put /app/settings --if-version 7 < settings.json",
      "  docent config put /app/settings --wait 1m --expect 12 --rollback < settings.json"
    })
final class ConfigPut extends ConfigWrite {
  private static final byte[] NOTHING = {};

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "VALUE",
      description = "Its text. Default: all of standard input.")
  @Nullable String text;

  @Option(
      names = "--if-version",
      paramLabel = "N",
      description = "Publish only if the value is still at this version; else exit with 73.")
  @Nullable Integer expected;

  @Option(names = "--allow-empty", description = "Do not take an empty value for an accident.")
  boolean allowEmpty;

  @Option(
      names = "--rollback",
      description = "Wait, and undo the put if a subscriber refuses it. A later put is left alone.")
  boolean rollback;

  private byte[] value = NOTHING;
  private volatile byte[] replaced = NOTHING;

  @Override
  boolean waits() {
    return rollback || super.waits();
  }

  @Override
  protected void run(DocentClient client) throws InterruptedException {
    value = Value.read(text, terminal());
    if (!allowEmpty && isBlank(value)) {
      throw new Failure(Exit.USAGE, "The value is empty. If that is meant, add --allow-empty.");
    }
    Config<byte[]> config = publisher(client);
    countSubscribers(config);
    int version =
        expected == null
            ? config.withDefault(NOTHING).update(this::replacing)
            : swap(config, expected);
    output.print(isAt(version), () -> json(version));
    if (waits()) {
      Rollout rollout = await(config, version);
      boolean undo = rollback && rollout.outcome() == Rollout.Outcome.REFUSED;
      conclude(rollout, undo ? undo(config, version) : "");
    }
  }

  private int swap(Config<byte[]> config, int from) throws InterruptedException {
    Revision<byte[]> seen = config.read().filter(now -> now.version() == from).orElse(null);
    if (seen == null || !config.compareAndSet(seen, replacing(seen.bytes()))) {
      throw new Failure(
          Exit.CONFLICT,
          "%s is not at version %d, so nothing was published. Read it again."
              .formatted(path, from));
    }
    return from + 1;
  }

  /** Judges the value by the very one that it replaces, which is kept for a rollback. */
  private byte[] replacing(byte[] present) {
    replaced = present;
    if (force || isBlank(value) || Arrays.equals(present, value)) {
      return value;
    }
    Optional<String> fault = JsonRule.setBy(present).flatMap(rule -> rule.faultIn(value));
    if (fault.isPresent()) {
      throw new Failure(
          Exit.REFUSED,
          "%s holds JSON, and the new value is not JSON (%s). Correct it, or add --force."
              .formatted(path, fault.get()));
    }
    if (rollback
        && !isBlank(present)
        && JsonRule.setBy(value).flatMap(rule -> rule.faultIn(present)).isPresent()
        && JsonRule.setBy(present).isEmpty()) {
      throw new Failure(
          Exit.REFUSED,
          "The new value is JSON and the one in %s is not, so a rollback could not restore it. Nothing was published. Leave out --rollback, or add --force."
              .formatted(path));
    }
    return value;
  }

  /** Returns a sentence on what came of it. */
  private String undo(Config<byte[]> config, int version) throws InterruptedException {
    if (isBlank(replaced) || Arrays.equals(replaced, value)) {
      return "It stays, since this put replaced no other value.";
    }
    Revision<byte[]> own =
        config
            .read()
            .filter(now -> now.version() == version && Arrays.equals(now.bytes(), value))
            .orElse(null);
    if (own == null || !config.compareAndSet(own, replaced)) {
      return "It was not rolled back, since someone has changed the value again.";
    }
    printRestored(version + 1, version - 1, replaced);
    return "It was rolled back.";
  }

  private static boolean isBlank(byte[] bytes) {
    return new String(bytes, UTF_8).replace("\uFEFF", "").isBlank();
  }
}
