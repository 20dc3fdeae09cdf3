package usher.e2e;

import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static usher.e2e.Cluster.PLANE;

import java.util.ArrayList;
import java.util.List;
import usher.lab.Child;
import usher.testing.SharedCluster;

/** The rest of a real control plane, each with its own identity, reaching the server by usher. */
final class Components {
  private Components() {}

  /** Skips the test where the program is missing, as it is from the envtest archive. */
  static Child start(String program, Mode mode, List<String> flags) {
    assumeTrue(SharedCluster.programs().find(program).isPresent(), program + " is not installed");
    PLANE.pki().issue(program, "system:" + program);
    ProcessBuilder builder =
        new ProcessBuilder(
            SharedCluster.programs().get(program).toString(),
            "--kubeconfig=" + mode.kubeconfig(program),
            "--secure-port=0");
    builder.command().addAll(flags);
    builder.directory(PLANE.workspace().directory().toFile());
    return Child.start(
        program, builder, PLANE.workspace().file(Cluster.uniqueName(program) + ".log"));
  }

  static Child controllerManager(Mode mode, String... flags) {
    List<String> all = new ArrayList<>(List.of(flags));
    all.add("--use-service-account-credentials");
    // Otherwise it makes a folder under /usr/libexec.
    all.add("--flex-volume-plugin-dir=volume-plugins");
    return start("kube-controller-manager", mode, all);
  }
}
