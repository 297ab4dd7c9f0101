package dev.docent.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.docent.cli.common.Exit;
import dev.docent.cli.common.Terminal;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** One run of the command, from its arguments to its exit code, on a thread of this JVM. */
public final class Run implements AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final ByteArrayOutputStream out = new ByteArrayOutputStream();
  private final ByteArrayOutputStream err = new ByteArrayOutputStream();
  private final CompletableFuture<Integer> exit = new CompletableFuture<>();
  private final Thread thread;

  Run(Map<String, String> environment, byte[] input, List<String> args) {
    this(environment, input, args, false);
  }

  Run(Map<String, String> environment, byte[] input, List<String> args, boolean interactive) {
    Terminal terminal =
        new Terminal(
            new ByteArrayInputStream(input),
            new PrintStream(out, true, UTF_8),
            new PrintStream(err, true, UTF_8),
            environment,
            interactive);
    thread = new Thread(() -> exit.complete(Main.run(terminal, args.toArray(String[]::new))));
    thread.setUncaughtExceptionHandler((unused, error) -> exit.completeExceptionally(error));
    thread.start();
  }

  static Run of(String... args) {
    return new Run(Map.of(), new byte[0], List.of(args));
  }

  public static ConditionFactory eventually() {
    return Awaitility.await().pollInterval(Duration.ofMillis(20)).atMost(Duration.ofSeconds(90));
  }

  static JsonNode parse(String json) {
    try {
      return JSON.readTree(json);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  Run exitsWith(int code) {
    eventually().until(exit::isDone);
    assertThat(exit.join()).as("the exit code after%n%s%s", out, err).isEqualTo(code);
    return this;
  }

  /** Expects success and no noise. */
  Run succeeds() {
    assertThat(exitsWith(0).errors()).isEmpty();
    return this;
  }

  /** Expects that exit code and one line of explanation, which it returns. */
  String failsWith(Exit expected) {
    assertThat(exitsWith(expected.code()).errors()).hasLineCount(1).startsWith("docent: ");
    return errors();
  }

  Run awaitOutput(String text) {
    eventually().until(() -> exit.isDone() || out.toString(UTF_8).contains(text));
    assertThat(out.toString(UTF_8)).as("the output; the errors were %s", err).contains(text);
    return this;
  }

  byte[] bytes() {
    return out.toByteArray();
  }

  String output() {
    return out.toString(UTF_8);
  }

  List<String> lines() {
    return output().lines().toList();
  }

  List<JsonNode> objects() {
    return lines().stream().map(Run::parse).toList();
  }

  JsonNode object() {
    assertThat(lines()).hasSize(1);
    return objects().get(0);
  }

  String errors() {
    return err.toString(UTF_8);
  }

  Run pressCtrlC() {
    thread.interrupt();
    return this;
  }

  @Override
  public void close() {
    pressCtrlC();
    eventually().until(exit::isDone);
  }
}
