package usher.proxy.upstream;

import io.netty.handler.codec.http2.Http2Headers;
import java.security.Principal;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import usher.proxy.identity.Presentation;

/** Puts questions about trust to one API server. A future fails if no answer comes. */
public interface ServerProbe {
  String url();

  /** The CAs that it names in its TLS handshake, for clients and for front proxies alike. */
  CompletableFuture<List<Principal>> namedAuthorities();

  /** A GET, or with a body a POST, that shows the server these credentials and no others. */
  CompletableFuture<ApiClient.Response> ask(
      Presentation presentation, Http2Headers shown, String target, @Nullable String json);
}
