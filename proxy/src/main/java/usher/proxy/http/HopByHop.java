package usher.proxy.http;

import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.util.AsciiString;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The headers that describe one connection, and must not reach the next. */
public final class HopByHop {
  private static final AsciiString[] ALWAYS = {
    HttpHeaderNames.UPGRADE,
    HttpHeaderNames.TRANSFER_ENCODING,
    HttpHeaderNames.PROXY_AUTHORIZATION,
    HttpHeaderNames.PROXY_AUTHENTICATE,
    AsciiString.cached("keep-alive"),
    AsciiString.cached("proxy-connection"),
    AsciiString.cached("http2-settings")
  };

  private HopByHop() {}

  /** Removes them, and returns the protocols of an upgrade that they asked for or agreed to. */
  public static List<CharSequence> strip(Http2Headers headers) {
    List<CharSequence> protocols = List.of();
    if (headers.contains(HttpHeaderNames.CONNECTION)) {
      List<String> named = new ArrayList<>();
      for (CharSequence line : headers.getAll(HttpHeaderNames.CONNECTION)) {
        for (String name : line.toString().split(",", -1)) {
          named.add(name.strip().toLowerCase(Locale.ROOT));
        }
      }
      protocols = named.contains("upgrade") ? headers.getAll(HttpHeaderNames.UPGRADE) : protocols;
      named.stream()
          .filter(name -> !name.isEmpty() && !name.startsWith(":"))
          .forEach(headers::remove);
      headers.remove(HttpHeaderNames.CONNECTION);
    }
    for (AsciiString name : ALWAYS) {
      headers.remove(name);
    }
    if (!headers.contains(HttpHeaderNames.TE, "trailers", true)) {
      headers.remove(HttpHeaderNames.TE);
    } else {
      headers.set(HttpHeaderNames.TE, "trailers");
    }
    return protocols;
  }

  public static void upgrade(Http2Headers headers, List<CharSequence> protocols) {
    headers.add(HttpHeaderNames.CONNECTION, "Upgrade").add(HttpHeaderNames.UPGRADE, protocols);
  }
}
