package usher.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import usher.config.RunningUsher;
import usher.lab.Api;
import usher.lab.Child;
import usher.lab.ControlPlane;
import usher.testing.Kubectl;
import usher.testing.SharedCluster;
import usher.testing.Signal;

/** usher as a process of its own. */
class SignalsIT {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);

  private final ControlPlane plane = SharedCluster.get();
  @TempDir Path folder;

  private Child serve(String shutdown) throws IOException {
    Path config =
        TestUsher.settings(folder, plane.kubeconfig("admin"), "", "shutdown: " + shutdown);
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    ProcessBuilder builder =
        new ProcessBuilder(
            java,
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"),
            Main.class.getName(),
            "serve",
            "--config",
            config.toString());
    Child usher = Child.start("usher", builder, folder.resolve("log"));
    await()
        .atMost(TIMEOUT)
        .failFast(usher::requireAlive)
        .until(() -> Files.readString(usher.log()).contains("Ready on"));
    return usher;
  }

  private RunningUsher running() throws IOException {
    return RunningUsher.all(folder.resolve("state")).get(0);
  }

  private Kubectl alice() {
    Path kubeconfig = folder.resolve("alice");
    String printed =
        Run.of(
                Map.of(),
                "kubeconfig",
                "--config",
                folder.resolve("usher.yaml").toString(),
                "--kubeconfig",
                plane.kubeconfig("alice").toString())
            .succeeded();
    try {
      return new Kubectl(Files.writeString(kubeconfig, printed));
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }

  @Test
  void readinessFailsWhileClientsAreStillServedAndASecondSignalEndsIt() throws Exception {
    try (Child usher = serve("{delay: 1h}")) {
      Api admin = new Api(HttpClient.newHttpClient(), running().admin().url("http"), null);
      assertThat(admin.answers("/readyz")).isTrue();
      Signal.TERM.sendTo(usher);
      await().atMost(TIMEOUT).until(() -> !admin.answers("/readyz"));
      assertThat(admin.answers("/healthz")).isTrue();
      assertThat(alice().ok("auth", "whoami")).contains("alice");

      Signal.TERM.sendTo(usher);
      assertThat(usher.awaitExit(TIMEOUT)).isZero();
    }
  }

  @Test
  void aDrainEndsWatchesCleanlyAndExits() throws Exception {
    try (Child usher = serve("{delay: 0s, grace: 2s}");
        Child watch = alice().start("get", "--raw", "/api/v1/namespaces?watch=1")) {
      await().atMost(TIMEOUT).until(() -> Files.readString(watch.log()).contains("ADDED"));
      Signal.TERM.sendTo(usher);
      assertThat(watch.awaitExit(TIMEOUT)).isZero();
      assertThat(usher.awaitExit(TIMEOUT)).isZero();
      assertThat(usher.log())
          .content()
          .contains("Shutting down")
          .doesNotContain("Exception", "ERROR");
      assertThat(folder.resolve("state/running")).isEmptyDirectory();
    }
  }
}
