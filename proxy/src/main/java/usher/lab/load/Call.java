package usher.lab.load;

import io.netty.handler.codec.http2.Http2Headers;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One attempt at a request. It ends exactly once. */
final class Call {
  private static final Duration DEFAULT_RETRY = Duration.ofSeconds(1);

  final Request request;
  final Reader reader;
  private final Consumer<Outcome> onEnd;
  private int status;
  private Duration retryAfter = DEFAULT_RETRY;
  private boolean plainText;

  Call(Request request, Reader reader, Consumer<Outcome> onEnd) {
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

  void end(@Nullable String fault) {
    onEnd.accept(new Outcome(status, retryAfter, plainText, fault));
  }
}
