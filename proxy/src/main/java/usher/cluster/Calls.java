package usher.cluster;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import usher.files.Documents;
import usher.proxy.upstream.ApiClient;

/** usher's own calls, for a thread that may block. */
public record Calls(ApiClient api, Duration timeout) {
  /** An answer that is not a success. */
  public static final class Refused extends IOException {
    private static final long serialVersionUID = 1;

    private final transient ApiClient.Response answer;

    private Refused(ApiClient.Response answer) {
      super("the server answered " + answer.status() + reason(answer));
      this.answer = answer;
    }

    public ApiClient.Response answer() {
      return answer;
    }
  }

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
    return await(api.call(method, target, json, timeout));
  }

  /** Leaves the thread interrupted if it was. */
  static ApiClient.Response await(Future<ApiClient.Response> call) throws IOException {
    try {
      return call.get();
    } catch (ExecutionException e) {
      Throwable cause = requireNonNullElse(e.getCause(), e);
      throw new IOException(requireNonNullElse(cause.getMessage(), cause.toString()), e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IOException("usher is shutting down", e);
    }
  }

  static JsonNode succeeded(ApiClient.Response answer) throws IOException {
    if (answer.status() / 100 != 2) {
      throw new Refused(answer);
    }
    return Documents.readTree("the server's answer", answer.body());
  }

  private static String reason(ApiClient.Response answer) {
    try {
      return ": " + Documents.parseJson("", answer.body()).get("message").requiredText();
    } catch (IOException notAStatus) {
      return "";
    }
  }
}
