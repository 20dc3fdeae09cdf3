package usher.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import usher.lab.ControlPlane;
import usher.lab.Pki;
import usher.lab.UsherProcess;
import usher.testing.Keys;
import usher.testing.Kubectl;
import usher.testing.SharedCluster;

/** A cluster with keys that BoringSSL does not offer to check: the server's and usher's too. */
class KeyKindsIT {
  private static ControlPlane plane;

  @BeforeAll
  static void startServer() throws Exception {
    plane = ControlPlane.with(SharedCluster.programs()).prepare();
    rekey("server", "Ed25519");
    rekey(Pki.ADMIN, "Ed25519");
    rekey("alice", "Ed25519");
    rekey("bob", "secp521r1");
    plane.startServer();
  }

  @AfterAll
  static void stopServer() {
    plane.close();
  }

  @Test
  void usherReachesTheServerAsItselfWithNoFlag() {
    try (UsherProcess usher = new UsherProcess(plane, Jar.command(), "")) {
      plane.pki().issue("carol", "carol");
      assertThat(whoIs(plane.pki().tokenKubeconfig(usher.url(), "alice"))).isEqualTo("alice");
      assertThat(whoIs(plane.pki().certificateKubeconfig(usher.url(), "carol"))).isEqualTo("carol");
    }
  }

  @Test
  void callersWithSuchKeysGetInOnTheJdksTls() {
    List<String> command = new ArrayList<>(Jar.command());
    command.add(1, "-Dio.netty.handler.ssl.noOpenSsl=true");
    try (UsherProcess usher = new UsherProcess(plane, command, "")) {
      for (String user : List.of("alice", "bob")) {
        assertThat(whoIs(plane.pki().certificateKubeconfig(usher.url(), user))).isEqualTo(user);
      }
    }
  }

  private static String whoIs(Path kubeconfig) {
    return new Kubectl(kubeconfig).ok("auth", "whoami", "-o=jsonpath={.status.userInfo.username}");
  }

  private static void rekey(String name, String kind) throws Exception {
    Pki pki = plane.pki();
    pki.save(name, Keys.rekeyed(pki.load(name), kind, pki.authority()));
  }
}
