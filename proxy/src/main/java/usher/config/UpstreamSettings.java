package usher.config;

import static java.util.Objects.requireNonNullElse;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import usher.files.BadInputException;
import usher.files.Node;

/**
 * The servers' side.
 *
 * @param kubeconfig null for the one that kubectl would use
 * @param context empty for the current one
 */
public record UpstreamSettings(@Nullable Path kubeconfig, String context) {
  static UpstreamSettings read(Node upstream, Settings.Flags flags, Values values)
      throws BadInputException {
    upstream.withKeys("kubeconfig", "context");
    Path inFile = values.path(upstream.get("kubeconfig"));
    return new UpstreamSettings(
        flags.kubeconfig() == null ? inFile : flags.kubeconfig().toAbsolutePath(),
        requireNonNullElse(flags.context(), upstream.get("context").text()));
  }
}
