package usher.cluster;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import usher.proxy.upstream.ApiClient;

/** Whether a server is new enough: usher reads version 1 of the flow-control API. */
public final class ServerVersion {
  private static final int MIN_MINOR = 29;
  private static final Pattern RELEASE =
      Pattern.compile("\"gitVersion\": *\"(v1\\.([0-9]{1,4})\\.[-+.\\w]*)");
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  private ServerVersion() {}

  /** Says what is wrong if it is too old. Fails if it does not answer. */
  public static CompletableFuture<Optional<String>> problem(ApiClient server, String url) {
    return server
        .call("GET", "/version", null, TIMEOUT)
        .thenApply(
            answer -> {
              Matcher release = RELEASE.matcher(answer.body());
              return release.find() && Integer.parseInt(release.group(2)) < MIN_MINOR
                  ? Optional.of(
                      "%s runs Kubernetes %s, and usher needs 1.%d or later"
                          .formatted(url, release.group(1), MIN_MINOR))
                  : Optional.empty();
            });
  }
}
