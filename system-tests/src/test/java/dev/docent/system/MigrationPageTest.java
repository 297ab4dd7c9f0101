package dev.docent.system;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import com.google.common.reflect.ClassPath;
import com.google.common.reflect.ClassPath.ClassInfo;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The migration page leaves out no public class of Curator's recipes and discovery. */
class MigrationPageTest {
  @Test
  void everyClassHasItsRowAndEveryNamesakeItsDifferences() throws IOException {
    Set<ClassInfo> all = ClassPath.from(getClass().getClassLoader()).getTopLevelClasses();
    Set<String> theirs =
        publicIn(all, "org\\.apache\\.curator\\.(framework\\.recipes|x\\.discovery).*");
    Set<String> ours =
        publicIn(all, "dev\\.docent\\.(core|lock|rwlock|leader|queue|config|membership|sync)");
    String page = Files.readString(Path.of("../docs/migrating.md"));
    String classes = section(page, "Classes");
    String differences = section(page, "Same name, different behaviour");

    assertThat(theirs).contains("LeaderSelector", "ServiceProvider");
    assertThat(theirs).filteredOn(name -> !classes.contains("`" + name + "`")).isEmpty();
    assertThat(Sets.intersection(theirs, ours))
        .contains("LeaderSelector")
        .filteredOn(name -> !differences.contains("`" + name + "`"))
        .isEmpty();
  }

  private static Set<String> publicIn(Set<ClassInfo> all, String packages) {
    return all.stream()
        .filter(info -> info.getPackageName().matches(packages))
        .filter(info -> Modifier.isPublic(info.load().getModifiers()))
        .map(ClassInfo::getSimpleName)
        .collect(toSet());
  }

  private static String section(String page, String title) {
    return page.split("\n## " + title + "\n", 2)[1].split("\n## ", 2)[0];
  }
}
