package dev.docent.benchmarks;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.common.io.Resources;
import dev.docent.benchmarks.ShardRows.Outcome;
import dev.docent.benchmarks.ShardRows.Size;
import dev.docent.benchmarks.ShardRows.Step;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Helix's side of the shard rows, in a JVM of its own, since it needs another ZooKeeper client.
 * Maven fetches it on first use. The program is the resource {@code helix/HelixPeer.java}.
 */
final class HelixAssigner implements ShardRows.Assigner {
  private static @Nullable String classPath;

  private final Fleet servers;
  private final String path;
  private final Path directory = Files.createTempDirectory("docent-helix-");
  private final Process peer;

  HelixAssigner(Stage stage, Size size, String strategy) throws IOException, InterruptedException {
    servers = stage.fleet();
    path = stage.path() + "-helix";
    peer =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Dlog4j2.level=OFF",
                "-cp",
                classPath(),
                copy("HelixPeer.java").toString(),
                servers.connectString(),
                path.substring(1),
                strategy,
                Integer.toString(size.shards()),
                Integer.toString(size.members()))
            .redirectError(Redirect.INHERIT)
            .start();
  }

  @Override
  public Outcome take(Step step) throws IOException {
    peer.outputWriter(UTF_8).append(step.name().toLowerCase(Locale.ROOT)).append('\n').flush();
    String[] answer =
        peer.inputReader(UTF_8)
            .lines()
            .filter(line -> line.startsWith("= "))
            .findFirst()
            .orElseThrow(() -> new IllegalStateException("Helix ended during " + step))
            .split(" ", -1);
    return new Outcome(Long.parseLong(answer[1]), Integer.parseInt(answer[2]));
  }

  @Override
  public void close() {
    peer.destroyForcibly().onExit().join();
    servers.deleteSubtree(path);
    try {
      MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private String classPath() throws IOException, InterruptedException {
    if (classPath == null) {
      Path list = directory.resolve("classpath");
      Process maven =
          new ProcessBuilder(
                  "mvn",
                  "--batch-mode",
                  "--quiet",
                  "--file=" + copy("pom.xml"),
                  "-Dmdep.outputFile=" + list,
                  "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath")
              .redirectErrorStream(true)
              .start();
      String said = new String(maven.getInputStream().readAllBytes(), UTF_8);
      checkState(maven.waitFor() == 0, "Maven could not fetch Helix:\n%s", said);
      classPath = Files.readString(list);
    }
    return classPath;
  }

  private Path copy(String name) throws IOException {
    byte[] content = Resources.toByteArray(Resources.getResource(getClass(), "helix/" + name));
    return Files.write(directory.resolve(name), content);
  }
}
