package usher.lab;

import java.net.URI;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One of a control plane's API servers. It keeps its port through restarts. */
public final class ApiServer {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private final ControlPlane plane;
  private final String name;
  private final int port = Ports.free();
  private final Map<String, List<String>> flags = new LinkedHashMap<>();
  private @Nullable Child process;

  ApiServer(ControlPlane plane, String name) {
    this.plane = plane;
    this.name = name;
    flags.put("secure-port", List.of(Integer.toString(port)));
  }

  public URI url() {
    return URI.create("https://" + Ports.LOOPBACK + ":" + port);
  }

  /** Direct calls to this server alone. */
  public Api admin() {
    return plane.pki().api(url(), Pki.ADMIN);
  }

  /** Adds or replaces a flag of this server alone, from its next start. */
  public synchronized ApiServer flag(String flag, String... values) {
    flags.put(flag, List.of(values));
    return this;
  }

  /** The running process: its id, its log, and signals. */
  public synchronized Child process() {
    if (process == null) {
      throw new IllegalStateException("the API server is stopped");
    }
    return process;
  }

  /** Starts it afresh, and waits until it is ready. */
  public ApiServer start() {
    return launch().awaitReady();
  }

  /** Starts it afresh without waiting, so that several can start at once. */
  public synchronized ApiServer launch() {
    kill();
    process = plane.runServer(name, flags);
    return this;
  }

  public ApiServer awaitReady() {
    Child started = process();
    Api admin = admin();
    started.awaitReady(
        PATIENCE,
        () -> {
          plane.requireEtcd();
          return admin.answers("/readyz");
        });
    admin.apply(
        "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/tenants",
        """
        apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRoleBinding
        metadata: {name: tenants}
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
        subjects: [{kind: Group, name: tenants}]
        """);
    // The server publishes its client CA, and sees the new binding, a moment after it is ready.
    Api tenant = plane.pki().api(url(), Pki.TENANTS.get(0));
    started.awaitReady(
        PATIENCE,
        () ->
            tenant.answers(
                "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication"));
    return this;
  }

  /** Sends SIGTERM and waits for the exit, which open watches can put off for a minute. */
  public void stop() {
    Child running = process();
    running.signal("TERM");
    running.awaitExit(PATIENCE);
    kill();
  }

  public synchronized void kill() {
    if (process != null) {
      process.close();
      process = null;
    }
  }
}
