package usher.cluster;

import java.io.IOException;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import usher.credentials.Certificates;
import usher.credentials.Pem;
import usher.files.BadInputException;
import usher.files.Documents;
import usher.files.Node;
import usher.identity.ClusterAuthentication;
import usher.upstream.ApiClient;

/**
 * Whose certificates the cluster accepts, from {@code extension-apiserver-authentication}.
 *
 * <p>Invariant: no configured client CA that the cluster is known not to trust is ever handed out,
 * or usher would vouch for callers whom the server would turn away. {@link #get} never blocks.
 */
public final class ClusterTrust extends Fact implements Supplier<ClusterAuthentication> {
  private static final Logger log = LoggerFactory.getLogger(ClusterTrust.class);
  public static final String TARGET =
      "/api/v1/namespaces/kube-system/configmaps"
          + "?fieldSelector=metadata.name%3Dextension-apiserver-authentication";
  private static final String CACHED_AS = "authentication";

  private final FactCache cache;
  private @Nullable ClusterAuthentication ofCluster;
  private boolean heardFromCluster;
  private boolean asked;

  /** Empty to take the cluster's. */
  private List<X509Certificate> configured;

  private List<X509Certificate> reportedUntrusted = List.of();
  private volatile ClusterAuthentication current = ClusterAuthentication.UNKNOWN;

  public ClusterTrust(ApiClient api, FactCache cache, List<X509Certificate> configured) {
    super("client CA");
    this.cache = cache;
    this.configured = configured;
    this.ofCluster = cache.load(CACHED_AS, ClusterTrust::parse).orElse(null);
    update();
    source(api, Follower.PAUSE, TARGET, this::take);
  }

  @Override
  public ClusterAuthentication get() {
    return current;
  }

  /** Takes a new version of {@code listen.clientCA}. */
  public synchronized void configure(List<X509Certificate> authorities) {
    configured = authorities;
    update();
  }

  /** Refuses to go on if the cluster has just said that it does not trust a configured CA. */
  public synchronized void checkConfigured() throws BadInputException {
    if (heardFromCluster && !untrusted().isEmpty()) {
      throw new BadInputException(
          describe(untrusted())
              + "; remove it, or leave listen.clientCA out to use the cluster's own");
    }
  }

  @Override
  public synchronized void follow() {
    asked = true;
    update();
    super.follow();
  }

  @Override
  String fallback() {
    if (!configured.isEmpty()) {
      return "using listen.clientCA" + (ofCluster == null ? " unchecked" : "");
    }
    return ofCluster == null
        ? "callers with a certificate get 429 until it can be read, or listen.clientCA is set"
        : "using the last one seen";
  }

  private void take(List<Node> objects) throws IOException {
    // The server makes it again at once if it is deleted.
    if (objects.isEmpty()) {
      throw new IOException("it has not published one yet");
    }
    Node data = objects.get(0).get("data");
    ofCluster = parse(data);
    heardFromCluster = true;
    update();
    cache.store(CACHED_AS, data.toMap());
  }

  private void update() {
    ClusterAuthentication cluster = ofCluster == null ? ClusterAuthentication.UNKNOWN : ofCluster;
    List<X509Certificate> untrusted = untrusted();
    List<X509Certificate> authorities;
    if (configured.isEmpty()) {
      authorities = cluster.clientAuthorities();
    } else if (ofCluster == null && !asked) {
      authorities = List.of();
    } else {
      authorities = configured.stream().filter(ca -> !untrusted.contains(ca)).toList();
    }
    if (asked && !untrusted.equals(reportedUntrusted)) {
      reportedUntrusted = untrusted;
      if (!untrusted.isEmpty()) {
        log.error("{}; usher accepts none of its certificates", describe(untrusted));
      }
    }
    ClusterAuthentication fresh =
        new ClusterAuthentication(
            authorities,
            cluster.frontProxyAuthorities(),
            cluster.frontProxyNames(),
            cluster.userHeaders(),
            cluster.uidHeaders(),
            cluster.groupHeaders(),
            cluster.extraHeaderPrefixes());
    // A new instance makes every connection verify its certificate again.
    if (!fresh.equals(current)) {
      current = fresh;
    }
  }

  private List<X509Certificate> untrusted() {
    ClusterAuthentication cluster = ofCluster;
    return cluster == null
        ? List.of()
        : configured.stream().filter(ca -> !isTrusted(ca, cluster.clientAuthorities())).toList();
  }

  /** A user's certificate is signed by the cluster too, but must not sign others. */
  public static boolean isTrusted(X509Certificate ca, List<X509Certificate> ofCluster) {
    return ofCluster.contains(ca)
        || (ca.getBasicConstraints() >= 0 && Certificates.isVouchedFor(ca, ofCluster));
  }

  private static String describe(List<X509Certificate> untrusted) {
    return "listen.clientCA holds "
        + untrusted.get(0).getSubjectX500Principal()
        + ", which the cluster does not trust for clients";
  }

  /** Reads the data of the ConfigMap. */
  public static ClusterAuthentication parse(Node data) throws IOException {
    return new ClusterAuthentication(
        certificates(data.get("client-ca-file")),
        certificates(data.get("requestheader-client-ca-file")),
        names(data.get("requestheader-allowed-names")),
        names(data.get("requestheader-username-headers")),
        names(data.get("requestheader-uid-headers")),
        names(data.get("requestheader-group-headers")),
        names(data.get("requestheader-extra-headers-prefix")));
  }

  private static List<X509Certificate> certificates(Node pem) throws IOException {
    return pem.text().isBlank() ? List.of() : Pem.certificates(pem.text());
  }

  private static List<String> names(Node json) throws IOException {
    return json.text().isBlank()
        ? List.of()
        : Documents.parseJson("a list of names", json.text()).texts();
  }
}
