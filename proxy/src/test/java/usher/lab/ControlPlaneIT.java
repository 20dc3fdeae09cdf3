package usher.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.http.HttpTimeoutException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import usher.testing.Kubectl;
import usher.testing.SharedCluster;

class ControlPlaneIT {
  @Test
  void knowsUsersByCertificateAndByToken() {
    ControlPlane plane = SharedCluster.get();
    Pki pki = plane.pki();
    pki.issue("carol", "carol", "auditors");

    assertThat(whoAmI(plane.kubeconfig("alice"))).contains("alice", "tenants", "X509SHA256");
    assertThat(whoAmI(pki.tokenKubeconfig(plane.url(), "bob"))).contains("bob-uid", "tenants");
    assertThat(whoAmI(plane.kubeconfig("carol"))).contains("carol", "auditors");
  }

  @Test
  void freezesRestartsAndLeavesNothingBehind() {
    Path directory;
    long pid;
    try (ControlPlane plane =
        ControlPlane.with(SharedCluster.programs()).tokenUsers(List.of("agent-1")).start()) {
      directory = plane.workspace().directory();
      Api agent = plane.api("agent-1");
      agent.createNamespace("kept");

      plane.freezeServer();
      assertThatThrownBy(
              () -> agent.send(agent.request("/version").timeout(Duration.ofMillis(300))))
          .hasCauseInstanceOf(HttpTimeoutException.class);
      plane.thawServer();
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
    assertThatThrownBy(ControlPlane.with(SharedCluster.programs()).flag("nonsense", "1")::start)
        .isInstanceOf(LabException.class)
        .hasMessageContaining("unknown flag: --nonsense");
  }

  private static String whoAmI(Path kubeconfig) {
    return new Kubectl(kubeconfig).ok("auth", "whoami");
  }
}
