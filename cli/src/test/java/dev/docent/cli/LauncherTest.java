package dev.docent.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The {@code ./docent} script, in a small checkout whose Java and Maven are stand-ins. */
class LauncherTest {
  private static final String MAVEN =
      """
      echo "[INFO] Maven's chatter"; cat > /dev/null; echo "$@" >> builds
      mkdir -p cli/target benchmarks/target spring-probe/target
      echo spring > spring-probe/target/launcher.classpath
      : > cli/target/docent.jar; echo libraries > benchmarks/target/launcher.classpath
      """;

  private record Result(int exit, String out, String err) {}

  @TempDir Path folder;
  private Path root;
  private Path bin;

  @BeforeEach
  void checkOut() throws Exception {
    root = Files.createDirectory(folder.resolve("my checkout")).toRealPath();
    bin = Files.createDirectory(folder.resolve("bin"));
    writeScript(root.resolve("docent"), Files.readString(Path.of("../docent")));
    Files.createSymbolicLink(bin.resolve("docent"), Path.of("../my checkout/docent"));
    Files.createFile(root.resolve("pom.xml"));
    for (String tool :
        List.of("cat", "dirname", "find", "ln", "mkdir", "readlink", "rm", "sleep")) {
      install(tool, "exec '" + Programs.find(tool) + "' \"$@\"");
    }
    install("java", "printf '%s\\n' \"$@\"; cat");
    install("javac", "");
    install("mvn", MAVEN);
  }

  @Test
  void itBuildsOnceAndLeavesTheStandardStreamsToTheCommand() throws Exception {
    Result first = finish(start("config", "two words"));
    Result second = finish(start("config", "two words"));

    assertThat(first.out()).endsWith(root + "/cli/target/docent.jar\nconfig\ntwo words\ninput");
    assertThat(first.err()).contains("building cli", "Maven's chatter");
    assertThat(second).isEqualTo(new Result(0, first.out(), ""));
    assertThat(builds()).singleElement().asString().contains("-Dquick", "--projects cli");
  }

  @Test
  void itBuildsAgainOnlyForASourceThatTheCommandUses() throws Exception {
    finish(start("tree"));

    edit("benchmarks/src/main/Row.java");
    edit("recipes-lock/src/test/MutexTest.java");
    finish(start("tree"));
    assertThat(builds()).hasSize(1);

    edit("recipes-lock/src/main/Mutex.java");
    finish(start("tree"));
    assertThat(builds()).hasSize(2);
  }

  @Test
  void commandsStartedTogetherShareOneBuild() throws Exception {
    Process one = start("tree");
    Process other = start("tree");

    assertThat(List.of(finish(one).exit(), finish(other).exit())).containsOnly(0);
    assertThat(builds()).hasSize(1);
  }

  @Test
  void anUnpublishedModuleRunsOnItsOwnClassPath() throws Exception {
    assertThat(finish(start("bench", "--quick")).out())
        .contains(
            "/benchmarks/target/classes:libraries\ndev.docent.benchmarks.BenchMain\n--quick\n");
  }

  @Test
  void whatStopsABuildIsNamed() throws Exception {
    install("mvn", "exit 1");
    assertFailure("the build failed");
    Files.delete(bin.resolve("mvn"));
    assertFailure("Install Maven");
    Files.delete(bin.resolve("java"));
    assertFailure("Install a JDK");
  }

  private void assertFailure(String message) throws Exception {
    Result result = finish(start("tree"));
    assertThat(result.exit()).isEqualTo(69);
    assertThat(result.out()).isEmpty();
    assertThat(result.err()).contains(message);
  }

  private void install(String name, String script) throws Exception {
    writeScript(bin.resolve(name), "#!/bin/sh\n" + script);
  }

  /** In a child, since a file that this JVM has open while another test forks cannot be run. */
  private static void writeScript(Path file, String text) throws Exception {
    String write = "printf %s \"$1\" > \"$0\" && chmod +x \"$0\"";
    assertThat(new ProcessBuilder("sh", "-c", write, file.toString(), text).start().waitFor())
        .isZero();
  }

  private void edit(String source) throws IOException {
    Path file = root.resolve(source);
    Files.createDirectories(file.getParent());
    Files.setLastModifiedTime(Files.createFile(file), FileTime.from(Instant.now().plusSeconds(60)));
  }

  private List<String> builds() throws IOException {
    return Files.readAllLines(root.resolve("builds"));
  }

  private Process start(String... args) throws IOException {
    List<String> command = new ArrayList<>(List.of(bin.resolve("docent").toString()));
    command.addAll(List.of(args));
    ProcessBuilder builder = new ProcessBuilder(command).directory(bin.toFile());
    builder.environment().clear();
    builder.environment().put("PATH", bin.toString());
    return builder.redirectInput(Files.writeString(folder.resolve("in"), "input").toFile()).start();
  }

  private static Result finish(Process process) throws IOException, InterruptedException {
    return new Result(
        process.waitFor(),
        new String(process.getInputStream().readAllBytes(), UTF_8),
        new String(process.getErrorStream().readAllBytes(), UTF_8));
  }
}
