package dev.docent.system;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The arrows between modules that docs/architecture.md draws. */
class ArchitectureTest {
  private static final JavaClasses DOCENT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.docent");
  private static final String CORE_INTERNAL = "dev.docent.core.internal";

  /** The classes that assemble core's layers. The rest of its public packages lies below them. */
  private static final DescribedPredicate<JavaClass> FRONT =
      DescribedPredicate.describe(
          "the client's front",
          type ->
              type.getName()
                  .matches("dev\\.docent\\.core\\.(DocentClient|Nodes|AsyncNodes|MemberAccess).*"));

  private static final String[] RECIPES =
      packages("core lock rwlock leader queue config membership sync shard");

  @ParameterizedTest
  @CsvSource({
    "core, core",
    "lock, lock core",
    "rwlock, rwlock core",
    "leader, leader core",
    "queue, queue core",
    "config, config core",
    "membership, membership core",
    "sync, sync core",
    "shard, shard core",
    "spring, spring core lock leader config membership",
    "ensemble, ensemble",
    "cluster, cluster ensemble",
    "harness, harness cluster",
    "simulation, simulation core ensemble"
  })
  void aModuleUsesOnlyThoseBelowIt(String module, String allowed) {
    classes()
        .that()
        .resideInAnyPackage(packages(module))
        .should()
        .onlyDependOnClassesThat(
            resideInAnyPackage(packages(allowed))
                .or(DescribedPredicate.not(resideInAPackage("dev.docent.."))))
        .check(DOCENT);
  }

  @ParameterizedTest
  @CsvSource({
    "security, ''",
    "settings, security",
    "runtime, security settings",
    "session, security settings runtime",
    "write, security settings runtime session",
    "watch, security settings runtime session",
    "hold, security settings runtime session write watch",
    "kit, security settings runtime session write watch hold"
  })
  void aLayerOfCoreUsesOnlyThoseBelowIt(String layer, String below) {
    String[] allowed =
        Stream.of((layer + " " + below).strip().split(" ", -1))
            .map(name -> CORE_INTERNAL + "." + name)
            .toArray(String[]::new);
    noClasses()
        .that()
        .resideInAPackage(CORE_INTERNAL + "." + layer)
        .should()
        .dependOnClassesThat(
            resideInAPackage(CORE_INTERNAL + "..")
                .and(DescribedPredicate.not(resideInAnyPackage(allowed)))
                .or(resideInAPackage("dev.docent.core.recipe.parts"))
                .or(FRONT))
        .check(DOCENT);
  }

  @Test
  void onlyTheClientsFrontAndTheSimulationReachIntoCore() {
    noClasses()
        .that()
        .resideOutsideOfPackages(CORE_INTERNAL + "..", "dev.docent.simulation")
        .and(DescribedPredicate.not(FRONT))
        .should()
        .dependOnClassesThat()
        .resideInAPackage(CORE_INTERNAL + "..")
        .check(DOCENT);
  }

  @Test
  void theCommandUsesNoInternalPackage() {
    noClasses()
        .that()
        .resideInAPackage("dev.docent.cli..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("dev.docent..internal..")
        .check(DOCENT);
  }

  @Test
  void noPublicTypeHasAnInternalSupertype() {
    assertThat(
            DOCENT.stream()
                .filter(type -> isApi(type) && !isInternal(type))
                .filter(
                    type ->
                        type.getAllClassesSelfIsAssignableTo().stream().anyMatch(this::isHidden))
                .map(JavaClass::getName))
        .isEmpty();
  }

  /** A record's own methods go by an array's identity, and are the only ones to be final. */
  @Test
  void aRecipesRecordWithAnArrayGoesByItsContent() {
    assertThat(
            DOCENT.stream()
                .filter(resideInAnyPackage(RECIPES))
                .filter(type -> !type.getPackageName().endsWith(".parts"))
                .filter(type -> type.isRecord() && isApi(type) && !isInternal(type))
                .filter(type -> type.getFields().stream().anyMatch(f -> f.getRawType().isArray()))
                .flatMap(type -> type.getMethods().stream())
                .filter(method -> method.getName().matches("equals|hashCode|toString")))
        .isNotEmpty()
        .noneMatch(method -> method.getModifiers().contains(JavaModifier.FINAL));
  }

  @Test
  void onlyTheHarnessTouchesApachesServer() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.docent.harness..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.apache.zookeeper.server..")
        .check(DOCENT);
  }

  @Test
  void nothingShippedToProductionUsesATestLibraryCuratorOrJavaDeserialization() {
    noClasses()
        .that()
        .resideOutsideOfPackages(packages("harness simulation system examples.shop"))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.junit..", "org.awaitility..", "org.apache.curator..")
        .orShould()
        .dependOnClassesThat()
        .haveFullyQualifiedName("java.io.ObjectInputStream")
        .check(DOCENT);
  }

  @Test
  void zabKnowsNothingOfNodesThreadsSocketsOrFiles() {
    noClasses()
        .that()
        .resideInAPackage("..ensemble.internal.zab..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "..internal.tree..",
            "..internal.server..",
            "io.netty..",
            "java.net..",
            "java.nio.file..",
            "java.util.concurrent..")
        .check(DOCENT);
  }

  @Test
  void aRecipesApiShowsNoGuavaOrInternalType() {
    List<String> leaks =
        DOCENT.stream()
            .filter(resideInAnyPackage(RECIPES))
            .filter(type -> isApi(type) && !isInternal(type))
            .flatMap(type -> type.getCodeUnits().stream())
            .filter(method -> method.getModifiers().contains(JavaModifier.PUBLIC))
            .filter(method -> method.getAllInvolvedRawTypes().stream().anyMatch(this::isHidden))
            .map(method -> method.getFullName())
            .toList();

    assertThat(leaks).isEmpty();
  }

  private static boolean isApi(JavaClass type) {
    return type.getModifiers().contains(JavaModifier.PUBLIC)
        && type.getEnclosingClass().map(ArchitectureTest::isApi).orElse(true);
  }

  private static boolean isInternal(JavaClass type) {
    return type.getPackageName().matches("dev\\.docent\\..*\\.internal.*");
  }

  private boolean isHidden(JavaClass type) {
    return isInternal(type) || type.getPackageName().startsWith("com.google.");
  }

  private static String[] packages(String modules) {
    return Stream.of(modules.split(" ", -1))
        .map(m -> "dev.docent." + m + "..")
        .toArray(String[]::new);
  }
}
