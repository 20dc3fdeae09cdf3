package usher.e2e;

import static usher.e2e.Cluster.PLANE;

import java.net.URI;
import java.nio.file.Path;
import usher.lab.Api;
import usher.lab.UsherProcess;
import usher.testing.Kubectl;

/**
 * The packaged jar in each identity mode, otherwise with default settings. Started on first use.
 */
enum Mode {
  IMPERSONATION(""),
  FRONT_PROXY("identity: {frontProxy: {cert: front-proxy.crt, key: front-proxy.key}}");

  private final String settings;

  @SuppressWarnings("ImmutableEnumChecker") // One process serves all the tests.
  private UsherProcess usher;

  Mode(String settings) {
    this.settings = settings;
  }

  synchronized UsherProcess usher() {
    if (usher == null) {
      usher = new UsherProcess(PLANE, Jar.command(), settings);
    }
    return usher;
  }

  URI url() {
    return usher().url();
  }

  /** With the user's token. */
  Api api(String user) {
    return PLANE.pki().api(url(), user);
  }

  /** With the certificate saved under this name. */
  Path kubeconfig(String name) {
    return PLANE.pki().certificateKubeconfig(url(), name);
  }

  Kubectl kubectl(String name) {
    return new Kubectl(kubeconfig(name));
  }
}
