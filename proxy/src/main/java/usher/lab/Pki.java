package usher.lab;

import static usher.lab.LabException.orFail;

import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.net.URI;
import java.net.http.HttpClient;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import usher.files.credentials.CertificateAuthority;
import usher.files.credentials.CertifiedKey;
import usher.files.credentials.Pem;

/**
 * A control plane's keys, certificates and tokens, as files in its workspace.
 *
 * <p>{@code admin} is in system:masters. Everyone else is in the group {@code tenants}, which is
 * bound to cluster-admin but is an ordinary group to flow control. Each pair is {@code NAME.crt}
 * and {@code NAME.key}: one for admin, alice, bob and mallory, and {@code ca}, {@code server} (for
 * loopback), {@code front-proxy-ca} and {@code front-proxy}. Tokens are random, since other users
 * of the machine can reach loopback too.
 */
public final class Pki {
  public static final String ADMIN = "admin";
  public static final List<String> TENANTS = List.of("alice", "bob", "mallory");

  private final Workspace workspace;
  private final CertificateAuthority authority = CertificateAuthority.create("ca");
  private final Map<String, String> tokens = new HashMap<>();
  private final HttpClient client;

  Pki(Workspace workspace, List<String> tokenUsers) {
    this.workspace = workspace;
    CertificateAuthority frontProxy = CertificateAuthority.create("front-proxy-ca");
    save("ca", authority.signer());
    save("server", authority.issueServer("lab", List.of(Ports.LOOPBACK, "::1", "localhost")));
    save("front-proxy-ca", frontProxy.signer());
    save("front-proxy", frontProxy.issueClient("front-proxy"));
    save("service-accounts", CertificateAuthority.create("service-accounts").signer());

    StringBuilder table = new StringBuilder(newToken(ADMIN, "system:masters"));
    issue(ADMIN, ADMIN, "system:masters");
    for (String user : TENANTS) {
      issue(user, user, "tenants");
      table.append(newToken(user, "tenants"));
    }
    tokenUsers.forEach(user -> table.append(newToken(user, "tenants")));
    workspace.write("tokens.csv", table.toString());
    SslContextBuilder trusting =
        SslContextBuilder.forClient()
            .sslProvider(SslProvider.JDK)
            .trustManager(authority.certificate());
    JdkSslContext tls = (JdkSslContext) orFail("cannot set up TLS", trusting::build);
    client = HttpClient.newBuilder().sslContext(tls.context()).build();
  }

  /** Signs the server's certificate and the clients'. */
  public CertificateAuthority authority() {
    return authority;
  }

  /** The user's UID is its name followed by {@code -uid}. */
  public String token(String user) {
    String token = tokens.get(user);
    if (token == null) {
      throw new IllegalArgumentException(user + " has no token");
    }
    return token;
  }

  /** Issues a client certificate, and saves it under {@code name}. */
  public CertifiedKey issue(String name, String user, String... groups) {
    CertifiedKey pair = authority.issueClient(user, groups);
    save(name, pair);
    return pair;
  }

  public void save(String name, CertifiedKey pair) {
    workspace.write(name + ".crt", Pem.encode(pair.chain()));
    workspace.write(name + ".key", Pem.encode(pair.key()));
  }

  public CertifiedKey load(String name) {
    return orFail(
        "cannot read the certificate of " + name,
        () -> Pem.certifiedKey(workspace.read(name + ".crt"), workspace.read(name + ".key")));
  }

  /** Calls with the user's token, to any server whose certificate this authority signed. */
  public Api api(URI server, String user) {
    return new Api(client, server, token(user));
  }

  public Api anonymous(URI server) {
    return new Api(client, server, null);
  }

  public Path certificateKubeconfig(URI server, String name) {
    return kubeconfig(
        server, name, "client-certificate: '%s.crt', client-key: '%s.key'".formatted(name, name));
  }

  /** Writes a kubeconfig whose user has these comma-separated YAML fields. */
  public Path kubeconfig(URI server, String name, String userFields) {
    return workspace.write(
        name + "-" + server.getPort() + ".kubeconfig",
        """
        apiVersion: v1
        kind: Config
        current-context: lab
        clusters: [{name: lab, cluster: {server: "%s", certificate-authority: ca.crt}}]
        users: [{name: lab, user: {%s}}]
        contexts: [{name: lab, context: {cluster: lab, user: lab}}]
        """
            .formatted(server, userFields));
  }

  private String newToken(String user, String group) {
    String token = "lab-" + UUID.randomUUID();
    tokens.put(user, token);
    return String.join(",", token, user, user + "-uid", group) + "\n";
  }
}
