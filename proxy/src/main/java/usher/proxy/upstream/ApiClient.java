package usher.proxy.upstream;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * usher's own calls to the API server, with its own credentials and its {@code Via} mark. Safe on
 * any thread. Futures and listeners are called on an event loop, which they must not block.
 */
public interface ApiClient {
  /** Fails with an exception whose message names the cause if no whole answer comes in time. */
  CompletableFuture<Response> call(
      String method, String target, @Nullable String json, Duration timeout);

  /** A GET whose body is handed over as it arrives, as for a watch. */
  Stream stream(String target, StreamListener listener);

  /** A whole answer, its body read as UTF-8. */
  record Response(int status, String body) {}

  /** An open streamed call. */
  interface Stream {
    void cancel();
  }

  /** Hears of one streamed call. */
  interface StreamListener {
    void onStatus(int status);

    void onBytes(byte[] bytes);

    /** Called exactly once, with null after a normal end. */
    void onEnd(@Nullable Throwable failure);
  }
}
