package usher.cluster;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import usher.config.StateDir;
import usher.core.request.Sha256;
import usher.files.Documents;
import usher.files.Node;
import usher.files.TextFiles;
import usher.files.credentials.ClusterAccess;

/**
 * What one cluster last said, in {@code stateDir}. A cluster is known by its URL and its server's
 * authorities: one rebuilt at the same address must not inherit the old one's client CA. A file
 * that cannot be read or written costs only the fallback.
 */
public final class ClusterCache {
  private static final Logger log = LoggerFactory.getLogger(ClusterCache.class);
  private static final int VERSION = 1;

  /** Makes a value from its stored form. */
  interface Reader<T> {
    T read(JsonNode stored) throws IOException;
  }

  private final StateDir state;
  private final ClusterAccess access;
  private final Map<String, String> written = new ConcurrentHashMap<>();

  public ClusterCache(StateDir state, ClusterAccess access) {
    this.state = state;
    this.access = access;
  }

  <T> Optional<T> load(String name, Reader<T> reader) {
    Path file = file(name);
    if (!Files.exists(file)) {
      return Optional.empty();
    }
    try {
      JsonNode json = Documents.readTree(file.toString(), TextFiles.read(file));
      Node stored = Documents.of(file.toString(), json);
      stored.get("version").required().integer(VERSION, VERSION, VERSION);
      List<String> then = stored.get("serverAuthorities").texts();
      boolean sameCluster =
          then.equals(authorities()) || !Collections.disjoint(then, authorities());
      return sameCluster ? Optional.of(reader.read(json.path("content"))) : Optional.empty();
    } catch (IOException e) {
      log.warn("Ignoring a cached file: {}", e.getMessage());
      return Optional.empty();
    }
  }

  void store(String name, Object content) {
    Map<String, Object> stored = new TreeMap<>();
    stored.put("version", VERSION);
    stored.put("server", access.location().server().toString());
    stored.put("serverAuthorities", authorities());
    stored.put("content", content);
    String text = JsonMapper.shared().writeValueAsString(stored) + "\n";
    if (text.equals(written.put(name, text))) {
      return;
    }
    try {
      state.replace(file(name), text);
    } catch (IOException e) {
      if (!Thread.currentThread().isInterrupted()) {
        log.warn("The cluster's {} will not outlast a restart: {}", name, e.getMessage());
      }
    }
  }

  private Path file(String name) {
    String cluster = access.location().server() + " " + access.location().tlsServerName();
    return state.resolve(
        "cluster-" + Sha256.abbreviate(Sha256.hex(cluster)) + "-" + name + ".json");
  }

  private List<String> authorities() {
    return access.credentials().serverAuthorities().stream()
        .map(authority -> Sha256.hex(authority.getPublicKey().getEncoded()))
        .toList();
  }
}
