package usher.files.credentials;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import usher.core.request.User;
import usher.files.BadInputException;
import usher.files.Node;
import usher.files.Snapshot;
import usher.files.credentials.ClusterAccess.Credentials;
import usher.files.credentials.ClusterAccess.Location;

/** What a kubeconfig context means, by kubectl's rules. */
public final class ContextReader {
  private final Node cluster;
  private final Node user;
  private final Snapshot files;

  public ContextReader(Kubeconfig.Context context, Snapshot files) {
    this.cluster = context.cluster();
    this.user = context.user();
    this.files = files;
  }

  /** Without a trailing slash. */
  public URI server() throws BadInputException {
    Node server = cluster.get("server");
    String text = (server.requiredText().contains("://") ? "" : "http://") + server.text();
    URI url = url(text.replaceFirst("/*([?#].*)?$", ""), List.of("https", "http"));
    if (url == null || url.getRawAuthority().contains("@")) {
      throw server.problem("expected a URL such as https://host:6443");
    }
    return url;
  }

  /** Empty for the system's own. */
  public List<X509Certificate> authorities() throws BadInputException {
    if (!isGiven(cluster, "certificate-authority")) {
      return List.of();
    }
    if (cluster.get("insecure-skip-tls-verify").flag()) {
      throw cluster
          .get("insecure-skip-tls-verify")
          .problem("not allowed with a certificate-authority");
    }
    return pem(cluster, "certificate-authority", Pem::certificates);
  }

  Location location(Map<String, String> environment) throws BadInputException {
    URI server = server();
    Node given = cluster.get("proxy-url");
    String proxyText =
        given.text().isEmpty() ? ProxyEnvironment.proxyFor(server, environment) : given.text();
    URI proxy = url(proxyText, List.of("http", "https", "socks5", "socks5h"));
    if (proxy == null && !proxyText.isEmpty()) {
      String expected = "expected an http, https or socks5 URL";
      throw given.text().isEmpty()
          ? new BadInputException("HTTPS_PROXY or HTTP_PROXY: " + expected)
          : given.problem(expected);
    }
    String serverName = cluster.get("tls-server-name").text();
    return new Location(
        server,
        serverName.isEmpty() ? null : serverName,
        proxy,
        cluster.get("insecure-skip-tls-verify").flag());
  }

  Credentials credentials() throws BadInputException {
    // Like kubectl, never put a secret on a connection without TLS.
    return isTls()
        ? new Credentials(authorities(), certificate(), authorization(), actAs())
        : new Credentials(List.of(), null, null, actAs());
  }

  /** Null also where other credentials are given, which win over a plugin. */
  @Nullable ExecPlugin plugin(Credentials given) throws BadInputException {
    if (!user.get("exec").isPresent()
        || !isTls()
        || given.authorization() != null
        || given.certificate() != null) {
      return null;
    }
    return ExecPlugin.of(user.get("exec"), cluster, given.serverAuthorities());
  }

  /** Refuses what would break out of a header, without showing it. */
  static String bearer(String token, Node origin) throws BadInputException {
    String bare = token.strip();
    if (bare.isEmpty() || bare.chars().anyMatch(c -> c < ' ' || c > '~')) {
      throw origin.problem("the token is empty, or holds a character that no header can");
    }
    return "Bearer " + bare;
  }

  private boolean isTls() throws BadInputException {
    return server().getScheme().equals("https");
  }

  private @Nullable CertifiedKey certificate() throws BadInputException {
    if (!isGiven(user, "client-certificate")) {
      return null;
    }
    if (!isGiven(user, "client-key")) {
      throw user.problem("a client-certificate needs a client-key or client-key-data");
    }
    List<X509Certificate> chain = pem(user, "client-certificate", Pem::certificates);
    return pem(user, "client-key", key -> Pem.certifiedKey(chain, key));
  }

  private @Nullable String authorization() throws BadInputException {
    Node token = user.get("token");
    Node tokenFile = user.get("tokenFile");
    String basic = user.get("username").text() + ":" + user.get("password").text();
    if (!basic.equals(":") && !token.text().isEmpty()) {
      throw user.problem("give a token, or a username and password, not both");
    }
    if (!tokenFile.text().isEmpty()
        && (token.text().isEmpty() || files.exists(tokenFile.path().normalize()))) {
      return bearer(read(tokenFile), tokenFile);
    }
    if (!token.text().isEmpty()) {
      return bearer(token.text(), token);
    }
    if (!basic.startsWith(":")) {
      return "Basic " + Base64.getEncoder().encodeToString(basic.getBytes(UTF_8));
    }
    Node provider = user.get("auth-provider");
    if (provider.isPresent()) {
      if (!provider.get("name").text().equals("oidc")) {
        throw provider.problem("Kubernetes has dropped all but oidc; use an exec plugin");
      }
      Node idToken = provider.get("config").get("id-token");
      return bearer(idToken.requiredText(), idToken);
    }
    return null;
  }

  private @Nullable User actAs() throws BadInputException {
    Map<String, List<String>> extra = new HashMap<>();
    for (String key : user.get("as-user-extra").keys()) {
      extra.put(key, user.get("as-user-extra").get(key).texts());
    }
    User as =
        new User(
            user.get("as").text(), user.get("as-uid").text(), user.get("as-groups").texts(), extra);
    if (as.name().isEmpty() && !as.equals(User.of(""))) {
      throw user.problem("as-uid, as-groups and as-user-extra need \"as\"");
    }
    return as.name().isEmpty() ? null : as;
  }

  private static boolean isGiven(Node entry, String key) throws BadInputException {
    return !source(entry, key).text().isEmpty();
  }

  /** Whichever of the file and its inline twin is given. */
  private static Node source(Node entry, String key) throws BadInputException {
    Node data = entry.get(key + "-data");
    if (!data.text().isEmpty() && !entry.get(key).text().isEmpty()) {
      throw data.problem("not allowed together with " + key);
    }
    return data.text().isEmpty() ? entry.get(key) : data;
  }

  private <T> T pem(Node entry, String key, Node.Parser<T> parser) throws BadInputException {
    Node source = source(entry, key);
    return source.parse(entry.get(key).text().isEmpty() ? decode(source) : read(source), parser);
  }

  private static String decode(Node data) throws BadInputException {
    try {
      return new String(Base64.getDecoder().decode(data.text().replaceAll("\\s", "")), UTF_8);
    } catch (IllegalArgumentException e) {
      throw data.problem("not base64");
    }
  }

  private String read(Node path) throws BadInputException {
    return path.parse(path.path().normalize().toString(), file -> files.read(Path.of(file)));
  }

  private static @Nullable URI url(String text, List<String> schemes) {
    int colon = text.indexOf("://");
    String scheme = text.substring(0, Math.max(colon, 0)).toLowerCase(Locale.ROOT);
    if (!schemes.contains(scheme)) {
      return null;
    }
    try {
      // A SOCKS proxy is always given the name to resolve, as socks5h asks.
      URI url = new URI(scheme.replace("socks5h", "socks5") + text.substring(colon));
      return HostAndPort.isValid(url) ? url : null;
    } catch (URISyntaxException e) {
      return null;
    }
  }
}
