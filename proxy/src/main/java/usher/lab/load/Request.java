package usher.lab.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.util.AsciiString;
import java.util.Map;

/** What to ask for. Immutable, so one may be sent many times. */
public final class Request {
  private static final AsciiString MERGE_PATCH = AsciiString.cached("application/merge-patch+json");

  final AsciiString method;
  final AsciiString target;
  final AsciiString contentType;
  final byte[] body;

  /** These replace the client's own. */
  final Map<AsciiString, String> headers;

  private Request(Request original, Map<AsciiString, String> headers) {
    this.method = original.method;
    this.target = original.target;
    this.contentType = original.contentType;
    this.body = original.body;
    this.headers = headers;
  }

  private Request(HttpMethod method, String target, AsciiString contentType, String body) {
    this.headers = Map.of();
    this.method = method.asciiName();
    this.target = new AsciiString(target);
    this.contentType = contentType;
    this.body = body.getBytes(UTF_8);
  }

  public static Request get(String target) {
    return new Request(HttpMethod.GET, target, AsciiString.EMPTY_STRING, "");
  }

  public static Request create(String target, String json) {
    return new Request(HttpMethod.POST, target, HttpHeaderValues.APPLICATION_JSON, json);
  }

  /** The same request from another caller, so that one connection can speak for a crowd. */
  public Request from(String token, String userAgent) {
    return new Request(
        this,
        Map.of(
            HttpHeaderNames.AUTHORIZATION,
            "Bearer " + token,
            HttpHeaderNames.USER_AGENT,
            userAgent));
  }

  /** A patch that changes the object, as long as {@code serial} is new. */
  public static Request touch(String target, long serial) {
    String patch = "{\"metadata\":{\"annotations\":{\"serial\":\"" + serial + "\"}}}";
    return new Request(HttpMethod.PATCH, target, MERGE_PATCH, patch);
  }
}
