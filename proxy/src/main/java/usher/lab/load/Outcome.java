package usher.lab.load;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How one attempt ended.
 *
 * @param status 0 if no response began
 * @param plainText whether the body of an error is
 * @param fault why the response is not whole
 */
record Outcome(int status, Duration retryAfter, boolean plainText, @Nullable String fault) {
  boolean served() {
    return status / 100 == 2 && fault == null;
  }

  boolean refused() {
    return status == 429;
  }

  /** The server's flow control refuses in plain text, and usher with a Status. */
  boolean refusedByServer() {
    return refused() && plainText;
  }

  String cause() {
    return fault == null ? "status " + status : fault;
  }
}
