package usher.lab.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.handler.codec.http.HttpMethod;
import io.netty.util.AsciiString;
import java.util.Map;

/**
 * What to ask for, already as the bytes that are sent. One may be sent many times.
 *
 * @param headers these replace the client's own
 */
public record Request(
    HttpMethod method, AsciiString target, Map<String, String> headers, AsciiString body) {
  public static Request get(String target) {
    return new Request(HttpMethod.GET, new AsciiString(target), Map.of(), AsciiString.EMPTY_STRING);
  }

  public static Request create(String target, String json) {
    return write(HttpMethod.POST, target, "application/json", json);
  }

  /** A patch that changes the object, as long as {@code serial} is new. */
  public static Request touch(String target, long serial) {
    String patch = "{\"metadata\":{\"annotations\":{\"serial\":\"" + serial + "\"}}}";
    return write(HttpMethod.PATCH, target, "application/merge-patch+json", patch);
  }

  /** A server-side apply, which changes the object as long as {@code serial} is new. */
  public static Request apply(String target, long serial, String json) {
    return write(
        HttpMethod.PATCH,
        target + "?force=true&fieldManager=m" + serial % 4,
        "application/apply-patch+yaml",
        json);
  }

  boolean isWatch() {
    return target.contains("watch=true");
  }

  private static Request write(HttpMethod method, String target, String type, String body) {
    return new Request(
        method,
        new AsciiString(target),
        Map.of("content-type", type),
        new AsciiString(body, UTF_8));
  }
}
