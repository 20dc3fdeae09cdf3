package usher.lab.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.util.AsciiString;

/** What to ask for. Immutable, so one may be sent many times. */
public final class Request {
  private static final AsciiString MERGE_PATCH = AsciiString.cached("application/merge-patch+json");

  final AsciiString method;
  final AsciiString target;
  final AsciiString contentType;
  final byte[] body;

  private Request(HttpMethod method, String target, AsciiString contentType, String body) {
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

  /** A patch that changes the object, as long as {@code serial} is new. */
  public static Request touch(String target, long serial) {
    String patch = "{\"metadata\":{\"annotations\":{\"serial\":\"" + serial + "\"}}}";
    return new Request(HttpMethod.PATCH, target, MERGE_PATCH, patch);
  }
}
