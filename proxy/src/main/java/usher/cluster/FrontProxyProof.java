package usher.cluster;

import static java.util.Objects.requireNonNullElse;

import io.netty.handler.codec.http.HttpHeaderValidationUtil;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.Http2Headers;
import java.io.IOException;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import usher.core.request.User;
import usher.files.Documents;
import usher.files.credentials.Pem;
import usher.proxy.identity.ClusterAuthentication;
import usher.proxy.identity.Presentation;
import usher.proxy.identity.Reviews;
import usher.proxy.identity.UserHeaders;
import usher.proxy.upstream.ApiClient;
import usher.proxy.upstream.ServerProbe;

/**
 * What a server makes of the front-proxy certificate. usher asks who it is, and puts another value
 * in each header that the server might read, so the answer shows which ones it does.
 *
 * @param headers null unless the server took both the user and the group
 * @param problem what is wrong otherwise
 */
public record FrontProxyProof(
    X509Certificate certificate, @Nullable UserHeaders headers, String problem) {
  private static final String PROBE = "usher:front-proxy-check:";

  /** Fails if the server gives no verdict. */
  public static CompletableFuture<FrontProxyProof> ask(
      ServerProbe server, X509Certificate certificate, @Nullable ClusterAuthentication published) {
    UserHeaders usual = UserHeaders.REMOTE;
    List<String> users = candidates(published, ClusterAuthentication::userHeaders, usual.user());
    List<String> uids = candidates(published, ClusterAuthentication::uidHeaders, usual.uid());
    List<String> groups = candidates(published, ClusterAuthentication::groupHeaders, usual.group());
    List<String> extras =
        candidates(published, ClusterAuthentication::extraHeaderPrefixes, usual.extraPrefix());
    Http2Headers shown = new DefaultHttp2Headers(false);
    Stream.of(users, uids, groups)
        .flatMap(List::stream)
        .forEach(name -> shown.set(name, PROBE + name));
    extras.forEach(prefix -> shown.set(prefix + "usher", PROBE + prefix));

    return server
        .ask(Presentation.FRONT_PROXY, shown, Reviews.SELF, Reviews.SELF_BODY)
        .thenApply(
            answer -> {
              User seen = userIn(answer);
              String user = seen == null ? null : echoed(users, List.of(seen.name()));
              if (seen == null || user == null) {
                return new FrontProxyProof(
                    certificate, null, server.url() + notAProxy(answer, seen));
              }
              String group = echoed(groups, seen.groups());
              if (group == null) {
                return new FrontProxyProof(
                    certificate,
                    null,
                    server.url()
                        + " reads no groups from "
                        + groups
                        + "; set its --requestheader-group-headers, and let usher read extension-apiserver-authentication");
              }
              String uid = echoed(uids, List.of(seen.uid()));
              String extra = echoed(extras, seen.extra().getOrDefault("usher", List.of()));
              return new FrontProxyProof(
                  certificate,
                  new UserHeaders(
                      user,
                      requireNonNullElse(uid, usual.uid()),
                      group,
                      requireNonNullElse(extra, usual.extraPrefix())),
                  "");
            });
  }

  /** Its stored form. */
  Map<String, Object> write() {
    List<String> names =
        headers == null
            ? List.of()
            : List.of(headers.user(), headers.uid(), headers.group(), headers.extraPrefix());
    return new TreeMap<>(
        Map.of(
            "certificate", Pem.encode(List.of(certificate)), "headers", names, "problem", problem));
  }

  static FrontProxyProof read(JsonNode stored) throws IOException {
    List<String> names = Documents.of("the headers", stored.path("headers")).texts();
    return new FrontProxyProof(
        Pem.certificates(stored.path("certificate").asString("")).get(0),
        names.size() == 4
            ? new UserHeaders(names.get(0), names.get(1), names.get(2), names.get(3))
            : null,
        stored.path("problem").asString(""));
  }

  /** Null if the server refused. A webhook's or an overloaded server's error says nothing. */
  private static @Nullable User userIn(ApiClient.Response answer) {
    boolean refused =
        answer.status() == 401
            || (answer.status() == 403
                && !answer.body().contains(PROBE)
                && !answer.body().contains("webhook"));
    if (!refused && answer.status() / 100 != 2) {
      throw new CompletionException(new IOException("the server answered " + answer.status()));
    }
    return refused ? null : Reviews.user(answer.body());
  }

  private static String notAProxy(ApiClient.Response answer, @Nullable User seen) {
    String what =
        seen == null
            ? " does not accept the front-proxy certificate (" + answer.status() + ")"
            : " takes the front-proxy certificate for the ordinary user " + seen.name();
    return what
        + "; issue one from its --requestheader-client-ca-file, with one of its --requestheader-allowed-names";
  }

  private static @Nullable String echoed(List<String> names, List<String> values) {
    return names.stream().filter(name -> values.contains(PROBE + name)).findFirst().orElse(null);
  }

  private static List<String> candidates(
      @Nullable ClusterAuthentication published,
      Function<ClusterAuthentication, List<String>> listed,
      String usual) {
    return Stream.concat(
            Stream.of(usual), Stream.ofNullable(published).map(listed).flatMap(List::stream))
        .map(name -> name.strip().toLowerCase(Locale.ROOT))
        .filter(name -> !name.isEmpty() && HttpHeaderValidationUtil.validateToken(name) < 0)
        .distinct()
        .toList();
  }
}
