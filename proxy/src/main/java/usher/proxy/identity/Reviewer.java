package usher.proxy.identity;

import io.netty.handler.codec.http2.Http2Headers;
import java.util.concurrent.CompletableFuture;

/** Posts reviews to the API server. A future fails if no answer comes within a few seconds. */
public interface Reviewer {
  /** Shows the server what a caller's own request would. */
  CompletableFuture<Answer> postAsCaller(
      Presentation presentation, Http2Headers headers, String target, String json);

  CompletableFuture<Answer> postAsUsher(String target, String json);

  /** The server's response. */
  record Answer(int status, String body) {
    boolean isSuccess() {
      return status / 100 == 2;
    }
  }
}
