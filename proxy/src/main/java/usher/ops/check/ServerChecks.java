package usher.ops.check;

import io.netty.handler.codec.http2.DefaultHttp2Headers;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;
import usher.cluster.Calls;
import usher.cluster.ClusterPolicy;
import usher.cluster.ClusterTrust;
import usher.cluster.ServerVersion;
import usher.cluster.ServingNames;
import usher.cluster.TrustEvidence;
import usher.config.PolicyObjects;
import usher.config.Settings;
import usher.files.Documents;
import usher.files.Node;
import usher.files.credentials.CertifiedKey;
import usher.files.credentials.KubeconfigAccess;
import usher.proxy.identity.ClusterAuthentication;
import usher.proxy.identity.Presentation;
import usher.proxy.identity.ReviewTrouble;
import usher.proxy.identity.Reviews;
import usher.proxy.upstream.ApiClient;
import usher.proxy.upstream.EventLoops;
import usher.proxy.upstream.ServerStatus;
import usher.proxy.upstream.Upstream;

/** Asks the API server, over the same code as the proxy. It stores nothing there. */
final class ServerChecks implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  private final KubeconfigAccess access;
  private final Findings findings;
  private final EventLoops loops = new EventLoops(1);
  private final Upstream upstream;

  /** An answer that is not a success. */
  private static final class Refused extends IOException {
    private static final long serialVersionUID = 1;
    final int status;
    final boolean isStatus;

    Refused(ApiClient.Response answer) {
      super("the server answered " + answer.status());
      this.status = answer.status();
      this.isStatus = Reviews.isStatus(answer.body());
    }
  }

  ServerChecks(
      KubeconfigAccess access,
      Settings settings,
      @Nullable CertifiedKey frontProxy,
      Findings findings) {
    this.access = access;
    this.findings = findings;
    this.upstream =
        new Upstream(
            loops,
            access,
            settings.upstream().servers(),
            frontProxy == null ? null : () -> frontProxy,
            settings.tls());
  }

  /** Returns whether any server answers, and knows usher's credentials. */
  boolean checkConnections() {
    boolean any = false;
    for (ServerStatus each : upstream.balancer().status()) {
      any |= checkConnection(each.url());
    }
    return any;
  }

  private boolean checkConnection(String url) {
    String server = url + " (" + access.origin() + ")";
    ApiClient api = Objects.requireNonNull(upstream.balancer().clientOf(url));
    Optional<String> tooOld =
        ServerVersion.problem(api, url).exceptionally(unanswered -> Optional.empty()).join();
    if (tooOld.isPresent()) {
      findings.failure("server", tooOld.get(), "Upgrade the cluster.");
      return false;
    }
    try {
      Node review = review(api, "authentication.k8s.io/v1", "SelfSubjectReview", Map.of());
      String user = review.get("userInfo").get("username").text();
      findings.ok("server", server + " knows usher as " + user);
      if (refusesOtherTokens()) {
        findings.warning(
            "server",
            server
                + " is an authenticating proxy, which may answer the reviews of callers' tokens with 401",
            ReviewTrouble.PROXY_ADVICE);
      }
      return true;
    } catch (Refused e) {
      if (e.status == 401 && (!e.isStatus || answers(api, "/api"))) {
        findings.failure(
            "server",
            server + " seems to be an authenticating proxy: it answers usher's review with 401",
            ReviewTrouble.PROXY_ADVICE);
        return false;
      }
      boolean unknown = e.status == 401 || e.status == 403;
      findings.failure(
          "server",
          server + (unknown ? " does not accept usher's credentials: " : ": ") + e.getMessage(),
          unknown
              ? "Give the kubeconfig's user a valid token or certificate."
              : "Make sure that this is a healthy API server, of Kubernetes 1.29 or later.");
    } catch (IOException e) {
      findings.failure(
          "server",
          String.valueOf(e.getMessage()),
          "Make sure that the API server is up, and that its address and CA are right in "
              + access.origin()
              + ".");
    }
    return false;
  }

  /** Whether a 401 comes from something other than an API server. */
  private boolean refusesOtherTokens() {
    return upstream
        .reviewer()
        .postAsCaller(
            Presentation.CALLER,
            new DefaultHttp2Headers().add("authorization", "Bearer usher-check"),
            Reviews.SELF,
            Reviews.SELF_BODY)
        .handle(
            (answer, failure) ->
                answer != null && answer.status() == 401 && !Reviews.isStatus(answer.body()))
        .join();
  }

  private static boolean answers(ApiClient api, String target) {
    return api.call("GET", target, null, TIMEOUT)
        .handle((answer, failure) -> answer != null && answer.status() == 200)
        .join();
  }

  TrustEvidence askAboutTrust(@Nullable ClusterAuthentication published) {
    TrustEvidence evidence = new TrustEvidence(upstream);
    evidence.gather(published, true, 0, System.nanoTime(), TIMEOUT);
    return evidence;
  }

  void checkPermissions(List<Permission> needed) {
    boolean all = true;
    try {
      for (Permission permission : needed) {
        all &= check(permission);
      }
    } catch (IOException e) {
      findings.failure("permissions", "cannot ask for them: " + e.getMessage(), "");
      return;
    }
    if (all) {
      findings.ok("permissions", "usher has all " + needed.size() + " that it needs");
    }
  }

  /** usher's own rights do not reach the Service, but in a Pod the environment has its address. */
  List<String> serviceAddresses(Map<String, String> environment) {
    try {
      return ServingNames.serviceAddresses(new Calls(upstream.apiClient(), TIMEOUT));
    } catch (IOException e) {
      return Stream.ofNullable(environment.get("KUBERNETES_SERVICE_HOST")).toList();
    }
  }

  /** Null if it cannot be read. */
  @Nullable ClusterAuthentication readTrust() {
    try {
      List<Node> found = list(ClusterTrust.TARGET);
      if (found.isEmpty()) {
        throw new IOException("it has not published one");
      }
      return ClusterTrust.parse(found.get(0).get("data"));
    } catch (IOException e) {
      unreadable("client CA", e);
      return null;
    }
  }

  /** Null if it cannot be read. */
  @Nullable PolicyObjects readPolicy() {
    try {
      return ClusterPolicy.parse(
          list(ClusterPolicy.GROUP + "flowschemas"),
          list(ClusterPolicy.GROUP + "prioritylevelconfigurations"));
    } catch (IOException e) {
      unreadable("policy", e);
      return null;
    }
  }

  @Override
  public void close() {
    upstream.close();
    loops.close();
  }

  private boolean check(Permission permission) throws IOException {
    Map<String, String> attributes =
        Map.of(
            "verb", permission.verb(),
            "group", permission.group(),
            "resource", permission.resource(),
            "subresource", permission.subresource(),
            "namespace", permission.namespace(),
            "name", permission.name());
    Map<String, Object> spec = Map.of("resourceAttributes", attributes);
    if (review(upstream.apiClient(), "authorization.k8s.io/v1", "SelfSubjectAccessReview", spec)
        .get("allowed")
        .flag()) {
      return true;
    }
    String message = "usher may not " + permission.describe() + ", so " + permission.without();
    if (permission.essential()) {
      findings.failure("permissions", message, permission.remedy());
    } else {
      findings.warning("permissions", message, permission.remedy());
    }
    return false;
  }

  /** A 403 has been reported already, as a missing permission. */
  private void unreadable(String what, IOException failure) {
    if (!(failure instanceof Refused refused && refused.status == 403)) {
      findings.failure(what, "cannot read the cluster's: " + failure.getMessage(), "");
    }
  }

  private static Node review(ApiClient api, String version, String kind, Map<String, Object> spec)
      throws IOException {
    Map<String, Object> body =
        spec.isEmpty()
            ? Map.of("apiVersion", version, "kind", kind)
            : Map.of("apiVersion", version, "kind", kind, "spec", spec);
    String target = "/apis/" + version + "/" + kind.toLowerCase(Locale.ROOT) + "s";
    return call(api, "POST", target, JsonMapper.shared().writeValueAsString(body)).get("status");
  }

  private List<Node> list(String target) throws IOException {
    return call(upstream.apiClient(), "GET", target, null).get("items").items();
  }

  private static Node call(ApiClient api, String method, String target, @Nullable String json)
      throws IOException {
    ApiClient.Response response;
    try {
      response = api.call(method, target, json, TIMEOUT).join();
    } catch (CompletionException e) {
      throw new IOException(e.getCause() == null ? e.getMessage() : e.getCause().getMessage(), e);
    }
    if (response.status() / 100 != 2) {
      throw new Refused(response);
    }
    return Documents.parseJson("the server's answer", response.body());
  }
}
