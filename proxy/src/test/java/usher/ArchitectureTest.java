package usher;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.concurrent.ExecutorService;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import usher.time.SystemClock;

class ArchitectureTest {
  private static final JavaClasses USHER =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("usher");
  private static final String[] PLAIN =
      Stream.of(
              "request",
              "policy",
              "watch",
              "cost",
              "placement",
              "queuing",
              "capacity",
              "override",
              "flows",
              "admission")
          .map(name -> "usher." + name + "..")
          .toArray(String[]::new);

  @Test
  void packagesHaveNoCycles() {
    slices().matching("usher.(*)..").should().beFreeOfCycles().check(USHER);
  }

  @Test
  void thePackagesThatDecideArePlainJava() {
    Stream<String> allowed =
        Stream.of("java..", "org.jspecify..", "com.github.benmanes.caffeine..", "usher.time");
    classes()
        .that()
        .resideInAnyPackage(PLAIN)
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(Stream.concat(allowed, Stream.of(PLAIN)).toArray(String[]::new))
        .check(USHER);
  }

  @Test
  void thePackagesThatDecideHaveNoThreadsOrClocksOfTheirOwn() {
    noClasses()
        .that()
        .resideInAnyPackage(PLAIN)
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(Thread.class, SystemClock.class, java.util.Timer.class)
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
        .resideOutsideOfPackage("usher.metrics")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.prometheus..")
        .check(USHER);
  }

  @Test
  void theServersLegDoesNotKnowTheClients() {
    noClasses()
        .that()
        .resideInAPackage("usher.upstream..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("usher.relay..")
        .check(USHER);
  }

  @Test
  void onlyTheCommandLineUsesTheLab() {
    noClasses()
        .that()
        .resideOutsideOfPackages("usher.lab..", "usher.cli..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("usher.lab..")
        .check(USHER);
  }
}
