package usher.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.http.HttpTimeoutException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import usher.testing.Kubectl;
import usher.testing.Planes;
import usher.testing.SharedCluster;
import usher.testing.Signal;

class ControlPlaneIT {
  @Test
  void knowsUsersByCertificateAndByToken() {
    ControlPlane plane = SharedCluster.get();
    Pki pki = plane.pki();
    pki.issue("carol", "carol", "auditors");

    assertThat(whoAmI(plane.kubeconfig("alice"))).contains("alice", "tenants", "X509SHA256");
    assertThat(whoAmI(Planes.tokenKubeconfig(plane, plane.url(), "bob")))
        .contains("bob-uid", "tenants");
    assertThat(whoAmI(plane.kubeconfig("carol"))).contains("carol", "auditors");
  }

  @Test
  void freezesRestartsAndLeavesNothingBehind() {
    Path directory;
    long pid;
    try (ControlPlane plane =
        Planes.start(new ControlPlane(SharedCluster.programs(), List.of("agent-1")))) {
      directory = plane.workspace().directory();
      Api agent = plane.api("agent-1");
      agent.createNamespace("kept");

      Signal.STOP.sendTo(plane.server());
      assertThatThrownBy(
              () -> agent.send(agent.request("/version").timeout(Duration.ofMillis(300))))
          .hasCauseInstanceOf(HttpTimeoutException.class);
      Signal.CONT.sendTo(plane.server());
      assertThat(agent.answers("/version")).isTrue();

      plane.stopServer();
      assertThat(agent.answers("/version")).isFalse();
      plane.startServer();
      assertThat(agent.answers("/api/v1/namespaces/kept")).isTrue();
      pid = plane.server().pid();
    }
    assertThat(ProcessHandle.of(pid)).isEmpty();
    assertThat(directory).doesNotExist();
  }

  @Test
  void saysWhyTheServerDidNotStart() {
    assertThatThrownBy(() -> Planes.start("--nonsense=1"))
        .isInstanceOf(LabException.class)
        .hasMessageContaining("unknown flag: --nonsense");
  }

  private static String whoAmI(Path kubeconfig) {
    return new Kubectl(kubeconfig).ok("auth", "whoami");
  }
}
