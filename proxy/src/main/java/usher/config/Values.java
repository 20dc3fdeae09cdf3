package usher.config;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import usher.core.request.GoDuration;
import usher.files.BadInputException;
import usher.files.Node;
import usher.files.credentials.Kubeconfig;
import usher.files.credentials.PemFiles;

/** The kinds of value that several sections of the settings have. */
final class Values {
  private final Map<String, String> environment;

  Values(Map<String, String> environment) {
    this.environment = environment;
  }

  static Address address(Node address, Address fallback) throws BadInputException {
    return address.isPresent() ? address.parse(address.text(), Address::parse) : fallback;
  }

  static Duration duration(Node duration, Duration fallback) throws BadInputException {
    if (!duration.isPresent()) {
      return fallback;
    }
    OptionalLong nanos = GoDuration.parseNanos(duration.text());
    if (nanos.orElse(-1) < 0 || nanos.getAsLong() > Duration.ofHours(1).toNanos()) {
      throw duration.problem(
          "expected a time up to 1h, such as 500ms or 10s, not " + duration.quoted());
    }
    return Duration.ofNanos(nanos.getAsLong());
  }

  @Nullable PemFiles pemFiles(Node pair) throws BadInputException {
    pair.withKeys("cert", "key");
    return pair.keys().isEmpty()
        ? null
        : new PemFiles(requiredPath(pair.get("cert")), requiredPath(pair.get("key")));
  }

  static List<Node> oneOrMany(Node node) throws BadInputException {
    return node.isPresent() && !node.isList() ? List.of(node) : node.items();
  }

  @Nullable Path path(Node path) throws BadInputException {
    return path.text().isEmpty() ? null : requiredPath(path);
  }

  Path requiredPath(Node path) throws BadInputException {
    Path resolved = path.path();
    return path.text().startsWith("~/")
        ? Kubeconfig.home(environment).resolve(path.text().substring(2))
        : resolved;
  }

  List<Path> paths(Node files) throws BadInputException {
    List<Path> paths = new ArrayList<>();
    for (Node file : oneOrMany(files)) {
      paths.add(requiredPath(file));
    }
    return List.copyOf(paths);
  }
}
