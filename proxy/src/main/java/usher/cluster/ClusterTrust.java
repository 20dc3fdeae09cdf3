package usher.cluster;

import java.io.IOException;
import java.security.Principal;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;
import usher.core.time.Clock;
import usher.files.BadInputException;
import usher.files.Documents;
import usher.files.Poller;
import usher.files.credentials.Certificates;
import usher.files.credentials.Pem;
import usher.proxy.identity.CallerTrust;
import usher.proxy.identity.ClusterAuthentication;
import usher.proxy.identity.UserHeaders;
import usher.proxy.upstream.Upstream;

/**
 * Whose certificates the cluster accepts, from what it publishes and what its servers show.
 *
 * <p>Invariant: a client CA is handed out only if the operator named it or a server has shown that
 * it accepts it, or usher would vouch for callers whom the server would turn away. {@link #get}
 * never blocks.
 */
public final class ClusterTrust extends Informer implements Supplier<CallerTrust> {
  private static final Logger log = LoggerFactory.getLogger(ClusterTrust.class);
  public static final String TARGET =
      "/api/v1/namespaces/kube-system/configmaps"
          + "?fieldSelector=metadata.name%3Dextension-apiserver-authentication";
  public static final String NO_AUTHORITY =
      "the server is not known to accept any published client CA; set listen.clientCA to the file in its --client-ca-file";
  private static final String CACHED_AS = "authentication";
  private static final String PROOF_CACHED_AS = "front-proxy";
  private static final Duration FIRST_TIMEOUT = Duration.ofSeconds(3);

  private final ClusterCache cache;
  private final TrustEvidence evidence;
  private final Clock clock;
  private final Poller poller = new Poller("usher-trust", Duration.ofMillis(100));

  /** From the last run. It serves while reviews fail, as they do behind a broken webhook. */
  private final @Nullable FrontProxyProof earlierProof;

  private @Nullable ClusterAuthentication ofCluster;

  /** How often the ConfigMap has been read. A server's restart makes for one more time. */
  private int reads;

  private boolean asked;

  /** Empty to take the cluster's. */
  private List<X509Certificate> configured;

  private List<Object> judged = List.of();
  private List<String> reported = List.of();
  private volatile CallerTrust current = CallerTrust.UNKNOWN;

  public ClusterTrust(
      Upstream upstream, ClusterCache cache, List<X509Certificate> configured, Clock clock) {
    super("client CA");
    this.cache = cache;
    this.evidence = new TrustEvidence(upstream);
    this.clock = clock;
    this.configured = configured;
    this.ofCluster = cache.load(CACHED_AS, ClusterTrust::parse).orElse(null);
    this.earlierProof = cache.load(PROOF_CACHED_AS, FrontProxyProof::read).orElse(null);
    source(upstream.apiClient(), Reflector.PAUSE, TARGET, this::take);
  }

  @Override
  public CallerTrust get() {
    return current;
  }

  /** Takes a new version of {@code listen.clientCA}. */
  public synchronized void configure(List<X509Certificate> authorities) {
    configured = authorities;
    update();
  }

  /** Asks the servers for the first time, once the ConfigMap has been tried. */
  public synchronized void askServers() {
    if (needsEvidence()) {
      evidence.gather(ofCluster, configured.isEmpty(), reads, clock.nanos(), FIRST_TIMEOUT);
    }
  }

  /** Refuses to go on if the cluster has just said that it does not trust a configured CA. */
  public synchronized void checkConfigured() throws BadInputException {
    if (reads > 0 && !untrusted().isEmpty()) {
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
    poller.repeat(this::poll);
  }

  @Override
  public void close() {
    poller.close();
    super.close();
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

  private void take(List<JsonNode> objects) throws IOException {
    // The server makes it again at once if it is deleted.
    if (objects.isEmpty()) {
      throw new IOException("it has not published one yet");
    }
    JsonNode data = objects.get(0).path("data");
    ofCluster = parse(data);
    reads++;
    update();
    cache.store(CACHED_AS, data.isObject() ? data : Map.of());
  }

  private boolean needsEvidence() {
    return evidence.isFrontProxy() || (configured.isEmpty() && ofCluster != null);
  }

  private synchronized void poll() {
    if (needsEvidence()) {
      evidence.poll(ofCluster, configured.isEmpty(), reads, clock.nanos());
      if (!evidence.state().equals(judged)) {
        update();
      }
    }
  }

  private void update() {
    if (!asked) {
      return;
    }
    judged = evidence.state();
    List<X509Certificate> untrusted = untrusted();
    List<X509Certificate> authorities =
        configured.isEmpty() && ofCluster != null
            ? evidence.authorities(ofCluster)
            : configured.stream().filter(ca -> !untrusted.contains(ca)).toList();
    FrontProxyProof proof = evidence.frontProxy();
    if (proof != null) {
      cache.store(PROOF_CACHED_AS, proof.write());
    }
    report(authorities, proof);

    proof = proof == null ? earlierProof : proof;
    UserHeaders headers = proof == null ? null : proof.headers();
    CallerTrust fresh =
        new CallerTrust(
            authorities,
            ofCluster,
            proof == null || headers == null
                ? null
                : new CallerTrust.FrontProxy(proof.certificate(), headers),
            problem(authorities, proof));
    // A new instance makes every connection verify its certificate again.
    if (!fresh.equals(current)) {
      current = fresh;
    }
  }

  private String problem(List<X509Certificate> authorities, @Nullable FrontProxyProof proof) {
    if (!authorities.isEmpty()) {
      return proof == null
          ? "the server has not said yet that it accepts the front-proxy certificate"
          : proof.problem();
    } else if (!configured.isEmpty()) {
      return describe(configured);
    } else if (ofCluster == null) {
      return "the cluster's client CA cannot be read; let usher read it, or set listen.clientCA";
    }
    return evidence.named() == null ? CallerTrust.UNKNOWN.problem() : NO_AUTHORITY;
  }

  /** Logs each fault once, when it begins. */
  private void report(List<X509Certificate> authorities, @Nullable FrontProxyProof proof) {
    List<String> faults = new ArrayList<>();
    if (!untrusted().isEmpty()) {
      faults.add(describe(untrusted()) + "; usher accepts none of its certificates");
    }
    if (configured.isEmpty() && ofCluster != null) {
      evidence.unproven(ofCluster, authorities).forEach(name -> faults.add(describeUnproven(name)));
    }
    if (proof != null && proof.headers() == null) {
      faults.add("Callers with a certificate are refused: " + proof.problem());
    }
    faults.stream()
        .filter(fault -> !reported.contains(fault))
        .forEach(fault -> log.warn("{}", fault));
    reported = faults;
  }

  public static String describeUnproven(Principal authority) {
    return "usher cannot tell which key the server holds for the client CA "
        + authority
        + ", and refuses its certificates; set listen.clientCA to the file in the server's --client-ca-file";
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
  public static ClusterAuthentication parse(JsonNode data) throws IOException {
    String pem = data.path("client-ca-file").asString("");
    return new ClusterAuthentication(
        pem.isBlank() ? List.of() : Pem.certificates(pem),
        names(data, "requestheader-username-headers"),
        names(data, "requestheader-uid-headers"),
        names(data, "requestheader-group-headers"),
        names(data, "requestheader-extra-headers-prefix"));
  }

  private static List<String> names(JsonNode data, String key) throws IOException {
    String json = data.path(key).asString("");
    return json.isBlank() ? List.of() : Documents.parseJson(key, json).texts();
  }
}
