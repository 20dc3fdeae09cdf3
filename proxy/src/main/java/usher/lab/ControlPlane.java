package usher.lab;

import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * etcd and kube-apiserver on free loopback ports, with no nodes. {@link Pki} says who the users
 * are. Both programs run in {@link #workspace}, so flags may name its files by relative paths.
 */
public final class ControlPlane implements AutoCloseable {
  private final Programs programs;
  private final Workspace workspace;
  private final Pki pki;
  private final String etcdUrl = "http://" + Ports.LOOPBACK + ":" + Ports.free();
  private final Map<String, String> flags;
  private final List<ApiServer> servers = new CopyOnWriteArrayList<>();
  private @Nullable Child etcd;

  /** What may differ between control planes. */
  public static final class Builder {
    private final Programs programs;
    private final Map<String, String> flags = new LinkedHashMap<>();
    private final Map<String, String> files = new LinkedHashMap<>();
    private final List<String> tokenUsers = new ArrayList<>();

    private Builder(Programs programs) {
      this.programs = programs;
    }

    /** Adds or replaces a kube-apiserver flag, named without its dashes. */
    public Builder flag(String name, String value) {
      flags.put(name, value);
      return this;
    }

    /** Writes a file that a flag names. */
    public Builder file(String name, String text) {
      files.put(name, text);
      return this;
    }

    /** Adds tenants that have a token and no certificate. */
    public Builder tokenUsers(Collection<String> names) {
      tokenUsers.addAll(names);
      return this;
    }

    /** Returns once the API server is ready and the tenants have their rights. */
    public ControlPlane start() {
      ControlPlane plane = prepare();
      try {
        plane.startServer();
        return plane;
      } catch (RuntimeException e) {
        plane.close();
        throw e;
      }
    }

    /** Chooses ports and writes credentials. Nothing runs until {@link #startServer}. */
    public ControlPlane prepare() {
      return new ControlPlane(this);
    }
  }

  public static Builder with(Programs programs) {
    return new Builder(programs);
  }

  private ControlPlane(Builder builder) {
    programs = builder.programs;
    workspace = Workspace.create();
    pki = new Pki(workspace, builder.tokenUsers);
    builder.files.forEach(workspace::write);
    flags = standardFlags(etcdUrl);
    flags.putAll(builder.flags);
    servers.add(new ApiServer(this, "kube-apiserver"));
  }

  public URI url() {
    return servers.get(0).url();
  }

  public Programs programs() {
    return programs;
  }

  public Workspace workspace() {
    return workspace;
  }

  public Pki pki() {
    return pki;
  }

  /** Direct calls with this user's token. */
  public Api api(String user) {
    return pki.api(url(), user);
  }

  public Api admin() {
    return api(Pki.ADMIN);
  }

  /** A kubeconfig that reaches the server directly, with this user's certificate. */
  public Path kubeconfig(String user) {
    return pki.certificateKubeconfig(url(), user);
  }

  /** Adds an API server with the same etcd, keys and flags. It runs once it is started. */
  public synchronized ApiServer addServer() {
    ApiServer added = new ApiServer(this, "kube-apiserver-" + (servers.size() + 1));
    servers.add(added);
    return added;
  }

  /** The first is the one that {@link #url} and the methods below mean. */
  public List<ApiServer> servers() {
    return List.copyOf(servers);
  }

  /** The running kube-apiserver: its id, its log, and signals such as {@code TERM}. */
  public Child server() {
    return servers.get(0).process();
  }

  /** Starts etcd if need be and the API server, on the same port and data, and waits for ready. */
  public void startServer() {
    servers.get(0).start();
  }

  /** Kills the API server. etcd keeps running. */
  public void stopServer() {
    servers.get(0).kill();
  }

  /** Suspends the API server: its connections stay open, and nothing answers. */
  public void freezeServer() {
    server().signal("STOP");
  }

  public void thawServer() {
    server().signal("CONT");
  }

  @Override
  public void close() {
    servers.forEach(ApiServer::kill);
    synchronized (this) {
      if (etcd != null) {
        etcd.close();
        etcd = null;
      }
      workspace.close();
    }
  }

  synchronized Child runServer(String name, Map<String, List<String>> ownFlags) {
    etcd = etcd == null ? startEtcd() : etcd;
    Map<String, List<String>> all = new LinkedHashMap<>();
    flags.forEach((flag, value) -> all.put(flag, List.of(value)));
    all.putAll(ownFlags);
    List<String> arguments = new ArrayList<>();
    all.forEach(
        (flag, values) -> values.forEach(value -> arguments.add("--" + flag + "=" + value)));
    return run("kube-apiserver", name, arguments);
  }

  synchronized void requireEtcd() {
    Objects.requireNonNull(etcd).requireAlive();
  }

  private Child startEtcd() {
    String peer = "http://" + Ports.LOOPBACK + ":" + Ports.free();
    return run(
        "etcd",
        "etcd",
        List.of(
            "--data-dir=etcd",
            "--listen-client-urls=" + etcdUrl,
            "--advertise-client-urls=" + etcdUrl,
            "--listen-peer-urls=" + peer,
            "--initial-advertise-peer-urls=" + peer,
            "--initial-cluster=default=" + peer));
  }

  private Child run(String program, String name, List<String> arguments) {
    ProcessBuilder builder = new ProcessBuilder(programs.get(program).toString());
    builder.command().addAll(arguments);
    // etcd refuses to start when a variable repeats a flag, and Go's settings would skew results.
    builder.environment().keySet().removeIf(key -> key.matches("ETCD_.*|GOGC|GOMEMLIMIT"));
    builder.directory(workspace.directory().toFile());
    return Child.start(name, builder, workspace.file(name + ".log"));
  }

  private static Map<String, String> standardFlags(String etcdUrl) {
    Map<String, String> flags = new LinkedHashMap<>();
    flags.put("etcd-servers", etcdUrl);
    flags.put("bind-address", Ports.LOOPBACK);
    flags.put("advertise-address", Ports.LOOPBACK);
    flags.put("endpoint-reconciler-type", "none");
    flags.put("service-cluster-ip-range", "10.0.0.0/24");
    flags.put("disable-admission-plugins", "ServiceAccount");
    flags.put("feature-gates", "WatchList=true");
    flags.put("tls-cert-file", "server.crt");
    flags.put("tls-private-key-file", "server.key");
    flags.put("client-ca-file", "ca.crt");
    flags.put("token-auth-file", "tokens.csv");
    flags.put("authorization-mode", "RBAC");
    flags.put("service-account-issuer", "https://kubernetes.default.svc");
    flags.put("service-account-key-file", "service-accounts.crt");
    flags.put("service-account-signing-key-file", "service-accounts.key");
    flags.put("requestheader-client-ca-file", "front-proxy-ca.crt");
    flags.put("requestheader-allowed-names", "front-proxy");
    flags.put("requestheader-username-headers", "X-Remote-User");
    flags.put("requestheader-group-headers", "X-Remote-Group");
    flags.put("requestheader-uid-headers", "X-Remote-Uid");
    flags.put("requestheader-extra-headers-prefix", "X-Remote-Extra-");
    flags.put("proxy-client-cert-file", "front-proxy.crt");
    flags.put("proxy-client-key-file", "front-proxy.key");
    return flags;
  }
}
