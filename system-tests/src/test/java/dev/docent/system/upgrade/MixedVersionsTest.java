package dev.docent.system.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import dev.docent.core.DocentClient;
import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** A fleet in mid-upgrade: members on the last release and on this build share each recipe. */
@EnabledIfSystemProperty(named = "docent.release", matches = ".+")
class MixedVersionsTest {
  @EnsembleTest
  void theVersionsCooperateOnEveryRecipe(Ensemble ensemble) throws Exception {
    try (URLClassLoader release = releaseLoader()) {
      assertThat(release.loadClass(DocentClient.class.getName())).isNotSameAs(DocentClient.class);
      List<Class<?>> versions = List.of(release.loadClass(Duties.class.getName()), Duties.class);

      for (Method duty : Duties.class.getDeclaredMethods()) {
        if (duty.getModifiers() == Modifier.PUBLIC) {
          perform(duty.getName(), versions, ensemble);
        }
      }
    }
  }

  /** Runs it twice, since member 0 has jobs of its own and each version should do them. */
  private static void perform(String duty, List<Class<?>> versions, Ensemble ensemble)
      throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(Fleet.SIZE);
    try {
      for (int first = 0; first < 2; first++) {
        Fleet fleet = new Fleet(ensemble.connectString());
        String path = "/" + duty + first;
        var members = new ExecutorCompletionService<>(threads);
        for (int index = 0; index < Fleet.SIZE; index++) {
          int me = index;
          Method perform =
              versions
                  .get((first + me) % 2)
                  .getMethod("perform", String.class, String.class, Fleet.class, int.class);
          members.submit(() -> perform.invoke(null, duty, path, fleet, me));
        }
        for (int index = 0; index < Fleet.SIZE; index++) {
          members.take().get();
        }
      }
    } finally {
      threads.shutdownNow();
    }
  }

  /** Loads {@link Duties} again, over the released recipes, and shares only {@link Fleet}. */
  private static URLClassLoader releaseLoader() throws IOException {
    List<URL> urls = new ArrayList<>();
    urls.add(Duties.class.getProtectionDomain().getCodeSource().getLocation());
    Path checkout = Path.of(System.getProperty("docent.release"));
    try (DirectoryStream<Path> modules = Files.newDirectoryStream(checkout, "recipes-*")) {
      for (Path module : modules) {
        urls.add(module.resolve("target/classes").toUri().toURL());
      }
    }
    ClassLoader libraries =
        new ClassLoader(Duties.class.getClassLoader()) {
          @Override
          protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.startsWith("dev.docent.") && !name.equals(Fleet.class.getName())) {
              throw new ClassNotFoundException(name);
            }
            return super.loadClass(name, resolve);
          }
        };
    return new URLClassLoader(urls.toArray(URL[]::new), libraries);
  }
}
