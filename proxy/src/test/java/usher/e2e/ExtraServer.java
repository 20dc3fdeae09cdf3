package usher.e2e;

import java.net.URI;
import java.time.Duration;
import java.util.List;
import usher.lab.Api;
import usher.lab.Child;
import usher.lab.ControlPlane;
import usher.lab.Pki;
import usher.lab.Ports;
import usher.testing.SharedCluster;

/** One more API server for a running control plane. It keeps its port through restarts. */
final class ExtraServer implements AutoCloseable {
  final URI url = Ports.freeUrl("https");
  private final ControlPlane plane;
  private final ProcessBuilder builder;
  private Child process;

  /** Starts it without waiting, so that several can start at once. */
  ExtraServer(ControlPlane plane) {
    this.plane = plane;
    String[] flags =
        ProcessHandle.of(plane.server().pid()).orElseThrow().info().arguments().orElseThrow();
    builder = new ProcessBuilder(SharedCluster.programs().get("kube-apiserver").toString());
    builder.directory(plane.workspace().directory().toFile());
    builder.command().addAll(List.of(flags));
    // Of a repeated flag, the last counts.
    builder.command().add("--secure-port=" + url.getPort());
    start();
  }

  void start() {
    process =
        Child.start("kube-apiserver", builder, plane.workspace().file(url.getPort() + ".log"));
  }

  /** It sees the tenants' rights a moment after it is ready. */
  void awaitReady() {
    Api alice = plane.pki().api(url, "alice");
    process.awaitReady(
        Duration.ofMinutes(2),
        () -> admin().answers("/readyz") && alice.answers("/api/v1/namespaces"));
  }

  Api admin() {
    return plane.pki().api(url, Pki.ADMIN);
  }

  void kill() {
    process.close();
  }

  @Override
  public void close() {
    kill();
  }
}
