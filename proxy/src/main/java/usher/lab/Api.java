package usher.lab;

import static usher.lab.LabException.orFail;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Blocking calls with a bearer token, for setting things up and looking at them. All but {@link
 * #send} and {@link #answers} fail unless the status is a 2xx.
 */
public record Api(HttpClient client, URI server, @Nullable String token) {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);

  public JsonNode get(String target) {
    return parse(text(target));
  }

  public String text(String target) {
    return succeed(request(target));
  }

  /** Posts JSON or YAML. */
  public JsonNode create(String target, String object) {
    return write("POST", target, "application/yaml", object);
  }

  /** Creates or updates the object at {@code target}, by server-side apply. */
  public JsonNode apply(String target, String object) {
    return write(
        "PATCH", target + "?fieldManager=lab&force=true", "application/apply-patch+yaml", object);
  }

  public JsonNode patch(String target, String mergePatch) {
    return write("PATCH", target, "application/merge-patch+json", mergePatch);
  }

  public void delete(String target) {
    succeed(request(target).DELETE());
  }

  public void createNamespace(String name) {
    apply(
        "/api/v1/namespaces/" + name,
        "{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}");
  }

  /** Whether a GET gets a 200. */
  public boolean answers(String target) {
    try {
      return send(request(target).timeout(Duration.ofSeconds(5))).statusCode() == 200;
    } catch (LabException notYet) {
      return false;
    }
  }

  public HttpRequest.Builder request(String target) {
    HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(server + target));
    if (token != null) {
      request.header("Authorization", "Bearer " + token);
    }
    return request.timeout(TIMEOUT);
  }

  public HttpResponse<String> send(HttpRequest.Builder request) {
    HttpRequest built = request.build();
    return orFail(
        "no answer from " + built.uri(), () -> client.send(built, BodyHandlers.ofString()));
  }

  @Override
  public String toString() {
    return server.toString();
  }

  private JsonNode write(String method, String target, String contentType, String body) {
    return parse(
        succeed(
            request(target)
                .header("Content-Type", contentType)
                .method(method, BodyPublishers.ofString(body))));
  }

  private String succeed(HttpRequest.Builder request) {
    // The JDK's HTTP/2 client drops its open calls at a GOAWAY, which a server may send at any
    // time.
    HttpResponse<String> response = send(request.version(HttpClient.Version.HTTP_1_1));
    if (response.statusCode() / 100 != 2) {
      throw new LabException(
          "%s %s answered %d: %s"
              .formatted(
                  response.request().method(),
                  response.uri(),
                  response.statusCode(),
                  response.body().strip()));
    }
    return response.body();
  }

  private static JsonNode parse(String json) {
    return JsonMapper.shared().readTree(json);
  }
}
