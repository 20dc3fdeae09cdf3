package usher.proxy.identity;

import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.util.AsciiString;
import java.util.List;
import java.util.TreeMap;
import usher.core.request.User;

/** The names of the headers that carry a user, in lower case. */
public record UserHeaders(String user, String uid, String group, String extraPrefix) {
  public static final UserHeaders IMPERSONATION =
      new UserHeaders(
          "impersonate-user", "impersonate-uid", "impersonate-group", "impersonate-extra-");

  /** The conventional names for a front proxy. */
  public static final UserHeaders REMOTE =
      new UserHeaders("x-remote-user", "x-remote-uid", "x-remote-group", "x-remote-extra-");

  /** One line for each value, since the server does not split at commas. */
  public Http2Headers of(User who) {
    Http2Headers headers = new DefaultHttp2Headers(false);
    add(headers, user, List.of(who.name()));
    add(headers, uid, who.uid().isEmpty() ? List.of() : List.of(who.uid()));
    add(headers, group, who.groups());
    new TreeMap<>(who.extra())
        .forEach((key, values) -> add(headers, extraPrefix + HeaderText.escapeKey(key), values));
    return headers;
  }

  private static void add(Http2Headers headers, String name, List<String> values) {
    AsciiString key = AsciiString.of(name);
    values.forEach(value -> headers.add(key, HeaderText.encode(value)));
  }
}
