package usher.lab.load;

import io.netty.handler.codec.http2.Http2Headers;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One attempt at a request, and what came of it. It ends exactly once. */
final class Attempt {
  private static final Duration DEFAULT_RETRY = Duration.ofSeconds(1);

  final Request request;
  final BodyReader reader;
  private final Consumer<Attempt> onEnd;
  private int status;
  private Duration retryAfter = DEFAULT_RETRY;
  private boolean plainText;
  private @Nullable String fault;

  Attempt(Request request, BodyReader reader, Consumer<Attempt> onEnd) {
    this.request = request;
    this.reader = reader;
    this.onEnd = onEnd;
  }

  void onHeaders(Http2Headers headers) {
    if (status != 0) {
      return;
    }
    status = headers.getInt(Http2Headers.PseudoHeaderName.STATUS.value(), 0);
    if (succeeding()) {
      reader.opened();
    } else {
      retryAfter = Duration.ofSeconds(headers.getLong("retry-after", DEFAULT_RETRY.toSeconds()));
      plainText = headers.get("content-type", "").toString().startsWith("text/plain");
    }
  }

  boolean succeeding() {
    return status / 100 == 2;
  }

  /** {@code fault} says why the response is not whole. */
  void end(@Nullable String fault) {
    this.fault = fault;
    onEnd.accept(this);
  }

  boolean served() {
    return succeeding() && fault == null;
  }

  boolean refused() {
    return status == 429;
  }

  /** The server's flow control refuses in plain text, and usher with a Status. */
  boolean refusedByServer() {
    return refused() && plainText;
  }

  Duration retryAfter() {
    return retryAfter;
  }

  String cause() {
    return fault == null ? "status " + status : fault;
  }
}
