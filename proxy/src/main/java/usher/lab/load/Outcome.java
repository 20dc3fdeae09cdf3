package usher.lab.load;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How one attempt ended.
 *
 * @param status 0 if no response began
 * @param fault why the response is not whole
 */
record Outcome(int status, Duration retryAfter, @Nullable String fault) {
  boolean served() {
    return status / 100 == 2 && fault == null;
  }

  boolean refused() {
    return status == 429;
  }

  String cause() {
    return fault == null ? "status " + status : fault;
  }
}
