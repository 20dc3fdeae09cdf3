package usher.lab;

import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * etcd and kube-apiserver on free loopback ports, with no nodes. {@link Pki} says who the users
 * are. Both programs run in {@link #workspace}, so flags may name its files by relative paths.
 */
public final class ControlPlane implements AutoCloseable {
  private static final Duration START_TIMEOUT = Duration.ofMinutes(2);
  private static final String USUAL_FLAGS =
      """
      --bind-address=127.0.0.1
      --advertise-address=127.0.0.1
      --endpoint-reconciler-type=none
      --service-cluster-ip-range=10.0.0.0/24
      --disable-admission-plugins=ServiceAccount
      --feature-gates=WatchList=true
      --tls-cert-file=server.crt
      --tls-private-key-file=server.key
      --client-ca-file=ca.crt
      --token-auth-file=tokens.csv
      --authorization-mode=RBAC
      --service-account-issuer=https://kubernetes.default.svc
      --service-account-key-file=service-accounts.crt
      --service-account-signing-key-file=service-accounts.key
      --requestheader-client-ca-file=front-proxy-ca.crt
      --requestheader-allowed-names=front-proxy
      --requestheader-username-headers=X-Remote-User
      --requestheader-group-headers=X-Remote-Group
      --requestheader-uid-headers=X-Remote-Uid
      --requestheader-extra-headers-prefix=X-Remote-Extra-
      --proxy-client-cert-file=front-proxy.crt
      --proxy-client-key-file=front-proxy.key
      """;
  private static final String TENANTS_BINDING =
      """
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRoleBinding
      metadata: {name: tenants}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
      subjects: [{kind: Group, name: tenants}]
      """;

  private final Programs programs;
  private final Workspace workspace = Workspace.create();
  private final Pki pki;
  private final URI url = Ports.freeUrl("https");
  private final URI etcdUrl = Ports.freeUrl("http");
  private final List<String> flags;
  private @Nullable Child etcd;
  private @Nullable Child server;

  /**
   * Chooses ports and writes credentials. Nothing runs until {@link #startServer}.
   *
   * @param tokenUsers more tenants, who have a token and no certificate
   * @param ownFlags kube-apiserver's, as {@code --name=value}, which replace the usual of that name
   */
  public ControlPlane(Programs programs, List<String> tokenUsers, String... ownFlags) {
    this.programs = programs;
    pki = new Pki(workspace, tokenUsers);
    flags = new ArrayList<>(USUAL_FLAGS.lines().toList());
    for (String own : ownFlags) {
      flags.removeIf(usual -> usual.startsWith(own.substring(0, own.indexOf('=') + 1)));
    }
    flags.addAll(List.of(ownFlags));
    flags.addAll(List.of("--etcd-servers=" + etcdUrl, "--secure-port=" + url.getPort()));
  }

  public URI url() {
    return url;
  }

  public Workspace workspace() {
    return workspace;
  }

  public Pki pki() {
    return pki;
  }

  /** Direct calls with this user's token. */
  public Api api(String user) {
    return pki.api(url, user);
  }

  public Api admin() {
    return api(Pki.ADMIN);
  }

  /** A kubeconfig that reaches the server directly, with this user's certificate. */
  public Path kubeconfig(String user) {
    return pki.certificateKubeconfig(url, user);
  }

  /** The running kube-apiserver. */
  public synchronized Child server() {
    return Objects.requireNonNull(server, "the API server is stopped");
  }

  /**
   * Starts etcd if need be, and the API server afresh on the same port and data. Returns once it is
   * ready and the tenants have their rights.
   */
  public synchronized void startServer() {
    stopServer();
    Child store = etcd == null ? startEtcd() : etcd;
    etcd = store;
    server = run("kube-apiserver", flags);
    server.awaitReady(
        START_TIMEOUT,
        () -> {
          store.requireAlive();
          return admin().answers("/readyz");
        });
    admin()
        .apply("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/tenants", TENANTS_BINDING);
    // The server publishes its client CA, and sees the new binding, a moment after it is ready.
    String clientCa =
        "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication";
    server.awaitReady(START_TIMEOUT, () -> api(Pki.TENANTS.get(0)).answers(clientCa));
  }

  /** Kills the API server. etcd keeps running. */
  public synchronized void stopServer() {
    if (server != null) {
      server.close();
      server = null;
    }
  }

  @Override
  public synchronized void close() {
    stopServer();
    if (etcd != null) {
      etcd.close();
    }
    workspace.close();
  }

  private Child startEtcd() {
    URI peer = Ports.freeUrl("http");
    return run(
        "etcd",
        List.of(
            "--data-dir=etcd",
            "--listen-client-urls=" + etcdUrl,
            "--advertise-client-urls=" + etcdUrl,
            "--listen-peer-urls=" + peer,
            "--initial-advertise-peer-urls=" + peer,
            "--initial-cluster=default=" + peer));
  }

  private Child run(String program, List<String> arguments) {
    ProcessBuilder builder = new ProcessBuilder(programs.get(program).toString());
    builder.command().addAll(arguments);
    // etcd refuses to start when a variable repeats a flag, and Go's settings would skew results.
    builder.environment().keySet().removeIf(key -> key.matches("ETCD_.*|GOGC|GOMEMLIMIT"));
    builder.directory(workspace.directory().toFile());
    return Child.start(program, builder, workspace.file(program + ".log"));
  }
}
