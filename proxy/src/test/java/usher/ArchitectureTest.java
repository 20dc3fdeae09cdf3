package usher;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import java.util.concurrent.ExecutorService;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses USHER =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("usher");

  /** Each may use only those after it. */
  private static final List<String> GROUPS =
      List.of("cli", "lab", "server", "ops", "cluster", "config", "proxy", "files", "core");

  @Test
  void everyClassIsInAGroupAndEveryPackageSaysWhatItIsFor() {
    classes().should().resideInAnyPackage(packages(GROUPS)).check(USHER);
    assertThat(USHER.getPackage("usher").getSubpackagesInTree())
        .allMatch(each -> each.tryGetPackageInfo().isPresent());
  }

  @Test
  void aGroupUsesOnlyThoseBelowIt() {
    for (int i = 1; i < GROUPS.size(); i++) {
      noClasses()
          .that()
          .resideInAPackage("usher." + GROUPS.get(i) + "..")
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(packages(GROUPS.subList(0, i)))
          .check(USHER);
    }
  }

  @Test
  void packagesHaveNoCycles() {
    slices().matching("usher.(**)").should().beFreeOfCycles().check(USHER);
  }

  @Test
  void theCoreIsPlainJava() {
    classes()
        .that()
        .resideInAPackage("usher.core..")
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(
            "usher.core..",
            "java..",
            "org.jspecify..",
            "org.slf4j",
            "com.github.benmanes.caffeine..")
        .check(USHER);
  }

  @Test
  void theCoreHasNoThreadsOrClocksOfItsOwn() {
    noClasses()
        .that()
        .resideInAPackage("usher.core..")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(Thread.class, java.util.Timer.class)
        .orShould()
        .dependOnClassesThat()
        .areAssignableTo(ExecutorService.class)
        .orShould()
        .callMethod(System.class, "nanoTime")
        .orShould()
        .callMethod(System.class, "currentTimeMillis")
        .orShould()
        .callMethod(java.time.Instant.class, "now")
        .check(USHER);
  }

  @Test
  void prometheusStaysInsideMetrics() {
    noClasses()
        .that()
        .resideOutsideOfPackage("usher.ops.metrics")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.prometheus..")
        .check(USHER);
  }

  @Test
  void anUpstreamCallKnowsNoClient() {
    noClasses()
        .that()
        .resideInAPackage("usher.proxy.upstream..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("usher.proxy.relay..", "usher.core.admission..")
        .check(USHER);
  }

  @Test
  void theLabRunsUsherOnlyAsAChildProcess() {
    noClasses()
        .that()
        .resideInAPackage("usher.lab..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            packages(List.of("server", "ops", "cluster", "config", "proxy", "core")))
        .check(USHER);
  }

  private static String[] packages(List<String> groups) {
    return groups.stream().map(group -> "usher." + group + "..").toArray(String[]::new);
  }
}
