package usher.files.credentials;

import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;
import usher.files.BadInputException;
import usher.files.Documents;
import usher.files.Node;
import usher.files.Snapshot;
import usher.files.Spelling;

/** Finds a context as kubectl does: of several files, the first to define a name or value wins. */
public final class Kubeconfig {
  private static final Path SERVICE_ACCOUNT =
      Path.of("/var/run/secrets/kubernetes.io/serviceaccount");

  /**
   * One context, with the entries that it names.
   *
   * @param origin where it comes from, in words
   * @param user holds nothing if the context names no user
   */
  public record Context(String name, String origin, Node context, Node cluster, Node user) {}

  private final List<Path> files;
  private final boolean explicit;
  private final Map<String, String> environment;
  private final Path serviceAccount;

  /** Without a file, uses {@code KUBECONFIG}, {@code ~/.kube/config} or the Pod's own account. */
  public Kubeconfig(@Nullable Path file, Map<String, String> environment) {
    this(file, environment, SERVICE_ACCOUNT);
  }

  Kubeconfig(@Nullable Path file, Map<String, String> environment, Path serviceAccount) {
    this.files = file == null ? defaultFiles(environment) : List.of(file);
    this.explicit = file != null;
    this.environment = environment;
    this.serviceAccount = serviceAccount;
  }

  public static Path home(Map<String, String> environment) {
    String home = environment.getOrDefault("HOME", "");
    return Path.of(home.isEmpty() ? System.getProperty("user.home") : home);
  }

  Map<String, String> environment() {
    return environment;
  }

  /** The named context, or the current one if the name is empty. */
  public Context context(String wanted, Snapshot snapshot) throws BadInputException {
    List<Node> documents = new ArrayList<>();
    String name = wanted;
    for (Path file : files) {
      if (explicit || snapshot.exists(file)) {
        for (Node document :
            Documents.parse(file, snapshot.read(file)).stream().limit(1).toList()) {
          if (document.get("kind").isPresent()) {
            document.get("kind").oneOf("Config");
          }
          name = name.isEmpty() ? document.get("current-context").text() : name;
          documents.add(document);
        }
      }
    }
    if (name.isEmpty()) {
      return withoutContext(documents);
    }
    Node context = entry(documents, "context", name);
    Node user = context.get("user");
    return new Context(
        name,
        "context " + name + " of " + where(),
        context,
        entry(documents, "cluster", context.get("cluster").requiredText()),
        user.text().isEmpty() ? context.get("") : entry(documents, "user", user.text()));
  }

  private Context withoutContext(List<Node> documents) throws BadInputException {
    String host = environment.getOrDefault("KUBERNETES_SERVICE_HOST", "");
    String port = environment.getOrDefault("KUBERNETES_SERVICE_PORT", "");
    if (explicit || host.isEmpty() || port.isEmpty()) {
      throw new BadInputException(
          documents.isEmpty() && !explicit
              ? "no kubeconfig at " + where() + "; set KUBECONFIG or pass --kubeconfig"
              : where() + " has no current-context; choose one with --context");
    }
    String server = "https://" + (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    Map<String, Object> entries =
        Map.of(
            "cluster",
            Map.of(
                "server",
                server,
                "certificate-authority",
                serviceAccount.resolve("ca.crt").toString()),
            "user",
            Map.of("tokenFile", serviceAccount.resolve("token").toString()));
    Node pod = Documents.of("the Pod's service account", JsonMapper.shared().valueToTree(entries));
    return new Context(
        "",
        "the cluster that usher runs in",
        pod.get("context"),
        pod.get("cluster"),
        pod.get("user"));
  }

  private Node entry(List<Node> documents, String kind, String name) throws BadInputException {
    Map<String, Node> entries = new LinkedHashMap<>();
    for (Node document : documents) {
      Set<String> inFile = new HashSet<>();
      for (Node item : document.get(kind + "s").items()) {
        if (!inFile.add(item.get("name").text())) {
          throw item.get("name").problem(item.get("name").quoted() + " is given twice");
        }
        entries.putIfAbsent(item.get("name").text(), item.get(kind));
      }
    }
    Node entry = entries.get(name);
    if (entry == null) {
      String advice =
          entries.isEmpty() ? "" : "; " + Spelling.advice(name, List.copyOf(entries.keySet()));
      throw new BadInputException(where() + " has no " + kind + " \"" + name + "\"" + advice);
    }
    return entry;
  }

  private String where() {
    return String.join(File.pathSeparator, files.stream().map(Path::toString).toList());
  }

  private static List<Path> defaultFiles(Map<String, String> environment) {
    List<Path> listed =
        Arrays.stream(environment.getOrDefault("KUBECONFIG", "").split(File.pathSeparator))
            .filter(name -> !name.isEmpty())
            .distinct()
            .map(Path::of)
            .toList();
    return listed.isEmpty() ? List.of(home(environment).resolve(".kube/config")) : listed;
  }
}
