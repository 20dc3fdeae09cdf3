package usher.cluster;

import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import usher.proxy.upstream.ApiClient;

/** usher's own calls, for a thread that may block. */
public record Calls(ApiClient api, Duration timeout) {
  /** Fails unless it succeeds. */
  public JsonNode send(String method, String target, @Nullable Object body) throws IOException {
    return succeeded(answer(method, target, body));
  }

  /** Null if the object is not there. */
  public @Nullable JsonNode ifThere(String method, String target, @Nullable Object body)
      throws IOException {
    ApiClient.Response answer = answer(method, target, body);
    return answer.status() == 404 ? null : succeeded(answer);
  }

  /** Leaves an object alone that has changed since that version. */
  public void delete(String target, String resourceVersion) throws IOException {
    unlessChanged(
        "DELETE", target, Map.of("preconditions", Map.of("resourceVersion", resourceVersion)));
  }

  /** For a body that names a resourceVersion. Whoever changed the object has the last word. */
  public void unlessChanged(String method, String target, Object body) throws IOException {
    ApiClient.Response answer = answer(method, target, body);
    if (answer.status() != 404 && answer.status() != 409) {
      succeeded(answer);
    }
  }

  private ApiClient.Response answer(String method, String target, @Nullable Object body)
      throws IOException {
    String json = body == null ? null : JsonMapper.shared().writeValueAsString(body);
    try {
      return api.call(method, target, json, timeout).get();
    } catch (ExecutionException e) {
      throw new IOException((e.getCause() == null ? e : e.getCause()).getMessage(), e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IOException("usher is shutting down", e);
    }
  }

  private static JsonNode succeeded(ApiClient.Response answer) throws IOException {
    String answered = "the server answered " + answer.status();
    try {
      JsonNode json = JsonMapper.shared().readTree(answer.body());
      if (answer.status() / 100 != 2) {
        throw new IOException(answered + ": " + json.path("message").asString(""));
      }
      return json;
    } catch (JacksonException e) {
      throw new IOException(answered, e);
    }
  }
}
