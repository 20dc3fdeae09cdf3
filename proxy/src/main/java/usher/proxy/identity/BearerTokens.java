package usher.proxy.identity;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.util.AsciiString;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** Finds a request's token where the server looks for it. */
final class BearerTokens {
  private static final String SCHEME = "bearer ";
  private static final String SUBPROTOCOL = "base64url.bearer.authorization.k8s.io.";

  private BearerTokens() {}

  /** Returns it as the value of an Authorization header, or null if there is none. */
  static @Nullable CharSequence find(Http2Headers headers) {
    CharSequence header = headers.get(HttpHeaderNames.AUTHORIZATION);
    if (header != null
        && header.length() > SCHEME.length()
        && AsciiString.regionMatchesAscii(header, true, 0, SCHEME, 0, SCHEME.length())
        && header.charAt(SCHEME.length()) != ' ') {
      return header;
    }
    return headers.contains(HttpHeaderNames.UPGRADE, "websocket", true)
        ? inSubprotocol(headers)
        : null;
  }

  private static @Nullable String inSubprotocol(Http2Headers headers) {
    for (CharSequence line : headers.getAll(HttpHeaderNames.SEC_WEBSOCKET_PROTOCOL)) {
      for (String entry : line.toString().split(",", -1)) {
        if (entry.strip().startsWith(SUBPROTOCOL)) {
          return decode(entry.strip().substring(SUBPROTOCOL.length()));
        }
      }
    }
    return null;
  }

  private static @Nullable String decode(String encoded) {
    try {
      String token = new String(Base64.getUrlDecoder().decode(encoded), ISO_8859_1);
      return !token.isEmpty() && token.chars().allMatch(c -> c > ' ' && c != 0x7f)
          ? "Bearer " + token
          : null;
    } catch (IllegalArgumentException notBase64) {
      return null;
    }
  }
}
