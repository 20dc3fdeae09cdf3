package usher.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.handler.codec.http.QueryStringDecoder;
import java.security.MessageDigest;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import usher.admission.FlowControl;
import usher.metrics.Metrics;

/** What the admin port answers, and to whom. */
public final class Routes {
  private static final String BEARER = "Bearer ";

  private record WatchCount(
      String apiGroup, String resource, String namespace, String name, int count) {}

  private final byte[] token;
  private final Map<String, Function<Map<String, List<String>>, Answer>> byPath;

  public Routes(String token, BooleanSupplier ready, Metrics metrics, FlowControl flowControl) {
    this.token = token.getBytes(UTF_8);
    this.byPath =
        Map.of(
            "/healthz", query -> Answer.text(200, "ok"),
            "/readyz",
                query ->
                    ready.getAsBoolean() ? Answer.text(200, "ok") : Answer.text(503, "not ready"),
            "/metrics", query -> new Answer(200, Metrics.CONTENT_TYPE, metrics.scrape(), Map.of()),
            "/v1/watches", query -> watches(flowControl),
            "/v1/explain", query -> ExplainRoute.answer(query, flowControl));
  }

  Answer answer(String method, String target, String authorization) {
    QueryStringDecoder parsed =
        QueryStringDecoder.builder().semicolonIsNormalChar(true).build(target);
    String path;
    Map<String, List<String>> query;
    try {
      path = parsed.path();
      query = parsed.parameters();
    } catch (IllegalArgumentException e) {
      return Answer.error(400, "the target has a bad % escape");
    }
    if (path.startsWith("/v1/") && !isAdmin(authorization)) {
      return Answer.error(
              401, "send \"Authorization: Bearer\" with the content of admin-token in stateDir")
          .withHeader("www-authenticate", "Bearer");
    }
    var route = byPath.get(path);
    if (route == null) {
      return Answer.error(
          404,
          "no such route; this is usher's admin port, with "
              + String.join(", ", byPath.keySet().stream().sorted().toList()));
    }
    if (!method.equals("GET") && !method.equals("HEAD")) {
      return Answer.error(405, "use GET").withHeader("allow", "GET, HEAD");
    }
    return route.apply(query);
  }

  private boolean isAdmin(String authorization) {
    return authorization.regionMatches(true, 0, BEARER, 0, BEARER.length())
        && MessageDigest.isEqual(
            authorization.substring(BEARER.length()).strip().getBytes(UTF_8), token);
  }

  private static Answer watches(FlowControl flowControl) {
    List<WatchCount> items =
        flowControl.watches().counts().entrySet().stream()
            .map(
                count ->
                    new WatchCount(
                        count.getKey().apiGroup(),
                        count.getKey().resource(),
                        count.getKey().namespace(),
                        count.getKey().name(),
                        count.getValue()))
            .toList();
    return Answer.json(200, Map.of("items", items));
  }
}
