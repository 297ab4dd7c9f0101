package dev.docent.cli.recipes;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Strings;
import dev.docent.cli.common.ClientCommand;
import dev.docent.cli.common.Exit;
import dev.docent.cli.common.Failure;
import dev.docent.cli.common.Feed;
import dev.docent.cli.common.Json;
import dev.docent.cli.common.NodePath;
import dev.docent.cli.common.Text;
import dev.docent.config.Config;
import dev.docent.config.LiveValue;
import dev.docent.config.Revision;
import dev.docent.config.Rollout;
import dev.docent.config.Rollout.Report;
import dev.docent.config.Rollout.State;
import dev.docent.core.Codec;
import dev.docent.core.DocentClient;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "config",
    description = "Read, publish, follow or roll back a config value.",
    subcommands = {
      ConfigCommand.Get.class,
      ConfigPut.class,
      ConfigCommand.Status.class,
      ConfigCommand.Watch.class,
      ConfigCommand.History.class,
      ConfigRollback.class
    },
    synopsisSubcommandLabel = "COMMAND",
    footerHeading = Text.EXAMPLES,
    footer = {
      "  docent config put /app/limit 250",
      "  docent config status /app/limit",
      "  docent config history /app/limit",
      "  docent config rollback /app/limit"
    })
public final class ConfigCommand {
  private ConfigCommand() {}

  abstract static class Action extends ClientCommand {
    @Parameters(
        index = "0",
        paramLabel = "PATH",
        converter = NodePath.class,
        description = "The value's node.")
    String path = "";

    final Config<byte[]> config(DocentClient client) {
      return new Config<>(client, path, Codec.bytes());
    }

    final ObjectNode json(Revision<?> revision) {
      return Json.withData(
          json(revision.version()).put("published", revision.publishedAt().toString()),
          revision.bytes());
    }

    final ObjectNode json(int version) {
      return Json.object().put("path", path).put("version", version);
    }

    final void print(Rollout rollout) {
      List<Report> refused = rollout.reports(State.REFUSED);
      List<Report> lagging = rollout.reports(State.LAGGING);
      List<String> words = new ArrayList<>();
      if (rollout.outcome() != Rollout.Outcome.REPLACED) {
        words.add(
            "Version %d of %s: %d applied, %d refused, %d lagging."
                .formatted(
                    rollout.version(),
                    path,
                    rollout.reports(State.APPLIED).size(),
                    refused.size(),
                    lagging.size()));
      }
      refused.forEach(r -> words.add("  %s refused it: %s".formatted(r.subscriber(), r.reason())));
      lagging.forEach(
          r ->
              words.add(
                  "  %s lags, %s"
                      .formatted(
                          r.subscriber(),
                          r.version() == -1
                              ? "with no version yet"
                              : "at version " + r.version())));
      output.print(
          words,
          () ->
              json(rollout.version())
                  .put("outcome", word(rollout.outcome()))
                  .set("subscribers", Json.array(rollout.reports(), Action::json)));
    }

    static String whyPending(Rollout rollout) {
      if (rollout.reports().isEmpty()) {
        return "No subscriber reports: they need Config.reporting(), and permission.";
      }
      return rollout.reports(State.LAGGING).isEmpty()
          ? "Fewer subscribers report than were expected."
          : "Some subscribers lag.";
    }

    private static ObjectNode json(Report report) {
      return Json.object()
          .put("name", report.subscriber())
          .put("state", word(report.state()))
          .put("version", report.version())
          .put("reason", Strings.emptyToNull(report.reason()));
    }

    private static String word(Enum<?> constant) {
      return constant.name().toLowerCase(Locale.ROOT);
    }
  }

  @Command(
      name = "get",
      description = "Print the value, byte for byte.",
      footerHeading = Text.EXAMPLES,
      footer = {"  docent config get /app/settings > settings.json"})
  static final class Get extends Action {
    @Override
    protected void run(DocentClient client) throws InterruptedException {
      Revision<byte[]> now = config(client).read().orElseThrow(() -> Failure.missing(path));
      output.printValue(now.bytes(), () -> json(now));
    }
  }

  @Command(
      name = "status",
      description = {
        "Say which subscribers have refused the value or lag behind it.",
        "Exits with 0 if all that report have applied it, and otherwise with 1."
      },
      footerHeading = Text.EXAMPLES,
      footer = {"  docent config status /app/limit", "  docent config status /app/limit --json"})
  static final class Status extends Action {
    @Override
    protected void run(DocentClient client) throws InterruptedException {
      Rollout rollout = config(client).rollout().orElseThrow(() -> Failure.missing(path));
      print(rollout);
      if (rollout.outcome() != Rollout.Outcome.APPLIED) {
        boolean refused = rollout.outcome() == Rollout.Outcome.REFUSED;
        throw new Failure(Exit.NO, refused ? "Some subscribers refused it." : whyPending(rollout));
      }
    }
  }

  @Command(
      name = "watch",
      description = "Print the value, then each new one, one to a line.",
      footerHeading = Text.EXAMPLES,
      footer = {"  docent config watch /app/limit", "  docent config watch /app/settings --json"})
  static final class Watch extends Action {
    @Mixin Feed feed = new Feed();

    private @Nullable Revision<byte[]> printed;

    @Override
    protected void run(DocentClient client) throws InterruptedException {
      try (LiveValue<byte[]> live = config(client).allowingEmpty().watch()) {
        live.subscribe(feed.forgivingListener(value -> live.revision().ifPresent(this::print)));
        feed.await(client);
      }
    }

    // The revision may be ahead of the listener, whose next call then finds it again.
    private void print(Revision<byte[]> revision) {
      if (printed == null || !Arrays.equals(printed.bytes(), revision.bytes())) {
        printed = revision;
        feed.print(
            output, Text.of(revision.bytes()).replaceFirst("\r?\n$", ""), () -> json(revision));
      }
    }
  }

  @Command(
      name = "history",
      description = "List the versions that are kept, newest first, and who published them.",
      footerHeading = Text.EXAMPLES,
      footer = {"  docent config history /app/limit"})
  static final class History extends Action {
    @Override
    protected void run(DocentClient client) throws InterruptedException {
      List<Revision<byte[]>> kept = config(client).history();
      if (kept.isEmpty()) {
        throw Failure.missing(path);
      }
      for (Revision<byte[]> revision : kept) {
        output.print(
            "%4d  %s  by %s  %s"
                .formatted(
                    revision.version(),
                    revision.publishedAt().truncatedTo(ChronoUnit.SECONDS),
                    revision.publishedBy().orElse("(unknown)"),
                    Text.preview(revision.bytes())),
            () -> json(revision).put("publisher", revision.publishedBy().orElse(null)));
      }
    }
  }
}
