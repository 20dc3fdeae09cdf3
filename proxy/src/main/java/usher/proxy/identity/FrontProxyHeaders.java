package usher.proxy.identity;

import io.netty.handler.codec.http2.Http2Headers;
import io.netty.util.AsciiString;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Takes out of a request every header that the server might read as a front proxy's word. */
final class FrontProxyHeaders {
  private static final String REMOTE_PREFIX = "x-remote-";

  /** What Kubernetes clients send. No server would take one of these for a user or a group. */
  private static final Pattern ORDINARY =
      Pattern.compile(
          ":.*|accept(-encoding|-language)?|content-(type|length|encoding)|user-agent|expect|te|range"
              + "|if-.*|cache-control|connection|upgrade|origin|sec-websocket-.*|x-stream-protocol-version"
              + "|impersonate-.*|kubectl-.*|audit-id|traceparent|tracestate|via|x-forwarded-for");

  private FrontProxyHeaders() {}

  static boolean isListed(CharSequence name, @Nullable ClusterAuthentication cluster) {
    return startsWith(name, REMOTE_PREFIX)
        || (cluster != null
            && (isAmong(name, cluster.userHeaders(), false)
                || isAmong(name, cluster.uidHeaders(), false)
                || isAmong(name, cluster.groupHeaders(), false)
                || isAmong(name, cluster.extraHeaderPrefixes(), true)));
  }

  /** For when the cluster's names cannot be read, and so any unusual header might be one. */
  static void keepOnlyOrdinary(Http2Headers headers) {
    for (CharSequence name : List.copyOf(headers.names())) {
      if (!ORDINARY.matcher(name).matches()) {
        headers.remove(name);
      }
    }
  }

  static boolean startsWith(CharSequence name, String prefix) {
    return !prefix.isEmpty()
        && name.charAt(0) != ':'
        && AsciiString.regionMatchesAscii(name, true, 0, prefix, 0, prefix.length());
  }

  private static boolean isAmong(CharSequence name, List<String> listed, boolean asPrefix) {
    for (int i = 0; i < listed.size(); i++) {
      String each = listed.get(i).strip();
      if ((asPrefix || each.length() == name.length()) && startsWith(name, each)) {
        return true;
      }
    }
    return false;
  }
}
