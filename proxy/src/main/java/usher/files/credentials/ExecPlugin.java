package usher.files.credentials;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;
import usher.files.BadInputException;
import usher.files.Documents;
import usher.files.Node;

/**
 * A kubeconfig's credential plugin. It gets no input, and shares usher's standard error so that a
 * request to log in is seen.
 *
 * @param variables added to usher's own environment
 */
record ExecPlugin(
    String apiVersion, List<String> command, Map<String, String> variables, String installHint) {
  private static final String GROUP = "client.authentication.k8s.io";
  private static final Duration TIME_LIMIT = Duration.ofMinutes(2);
  private static final int MAX_OUTPUT_BYTES = 1 << 20;

  /** What a run gave: a token, a certificate, or both. */
  record Grant(
      @Nullable String authorization,
      @Nullable CertifiedKey certificate,
      @Nullable Instant expiry) {
    @Override
    public String toString() {
      return "Grant[hidden]";
    }
  }

  static ExecPlugin of(Node exec, Node cluster, List<X509Certificate> authorities)
      throws BadInputException {
    String apiVersion = exec.get("apiVersion").oneOf(GROUP + "/v1", GROUP + "/v1beta1");
    if (exec.get("interactiveMode").text().equals("Always")) {
      throw exec.get("interactiveMode").problem("usher has no terminal to give a plugin");
    }
    List<String> command = new ArrayList<>(List.of(program(exec)));
    command.addAll(exec.get("args").texts());

    Map<String, String> variables = new HashMap<>();
    for (Node variable : exec.get("env").items()) {
      variables.put(variable.get("name").requiredText(), variable.get("value").text());
    }
    Map<String, Object> spec = new LinkedHashMap<>(Map.of("interactive", false));
    if (exec.get("provideClusterInfo").flag()) {
      spec.put("cluster", describe(cluster, authorities));
    }
    Map<String, Object> info =
        Map.of("apiVersion", apiVersion, "kind", "ExecCredential", "spec", spec);
    variables.put("KUBERNETES_EXEC_INFO", JsonMapper.shared().writeValueAsString(info));
    return new ExecPlugin(apiVersion, command, variables, exec.get("installHint").text());
  }

  /** A bare name is left for {@code PATH}; any other starts at the kubeconfig's folder. */
  static String program(Node exec) throws BadInputException {
    Node command = exec.get("command");
    return command.requiredText().contains("/")
        ? command.path().normalize().toString()
        : command.text();
  }

  /** Blocks until the plugin is done. */
  Grant run() throws BadInputException {
    Node answer = Documents.parseJson("the output of " + this, output());
    answer.get("kind").oneOf("ExecCredential");
    answer.get("apiVersion").oneOf(apiVersion);
    Node status = answer.get("status");
    Node token = status.get("token");
    String chain = status.get("clientCertificateData").text();
    if (token.text().isEmpty() && chain.isEmpty()) {
      throw status.problem("holds neither a token nor a certificate");
    }
    String key = status.get("clientKeyData").text();
    Node expiry = status.get("expirationTimestamp");
    try {
      return new Grant(
          token.text().isEmpty() ? null : ContextReader.bearer(token.text(), token),
          chain.isEmpty() ? null : status.parse(chain, text -> Pem.certifiedKey(text, key)),
          expiry.isPresent() ? OffsetDateTime.parse(expiry.text()).toInstant() : null);
    } catch (DateTimeParseException e) {
      throw expiry.problem("expected an RFC 3339 time");
    }
  }

  /** Leaves out arguments and variables, which may be secret. */
  @Override
  public String toString() {
    return "the credential plugin " + command.get(0);
  }

  private String output() throws BadInputException {
    Process process = start();
    // A read from a pipe cannot time out, so another thread does it.
    FutureTask<String> output = new FutureTask<>(() -> awaitOutput(process));
    Thread reader = new Thread(output, "usher-plugin-output");
    reader.setDaemon(true);
    reader.start();
    try {
      return output.get(TIME_LIMIT.toSeconds(), TimeUnit.SECONDS);
    } catch (ExecutionException e) {
      Throwable cause = e.getCause() == null ? e : e.getCause();
      throw new BadInputException(this + " " + cause.getMessage());
    } catch (TimeoutException e) {
      throw new BadInputException(this + " gave no answer in " + TIME_LIMIT.toSeconds() + " s");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new BadInputException(this + " was interrupted");
    } finally {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroyForcibly();
    }
  }

  private Process start() throws BadInputException {
    try {
      ProcessBuilder builder =
          new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
      builder.environment().putAll(variables);
      return builder.start();
    } catch (IOException | IllegalArgumentException e) {
      String hint = installHint.isBlank() ? "" : ". " + installHint.strip().replaceAll("\\s+", " ");
      throw new BadInputException(this + " is missing or cannot be run" + hint);
    }
  }

  private static String awaitOutput(Process process) throws IOException, InterruptedException {
    process.getOutputStream().close();
    try (InputStream in = process.getInputStream()) {
      byte[] bytes = in.readNBytes(MAX_OUTPUT_BYTES + 1);
      if (bytes.length > MAX_OUTPUT_BYTES) {
        throw new IOException("printed more than 1 MiB");
      }
      if (process.waitFor() != 0) {
        throw new IOException("ended with status " + process.exitValue());
      }
      return new String(bytes, UTF_8);
    }
  }

  private static Map<String, Object> describe(Node cluster, List<X509Certificate> authorities)
      throws BadInputException {
    Map<String, Object> info = cluster.toMap();
    info.keySet()
        .retainAll(
            List.of(
                "server",
                "tls-server-name",
                "insecure-skip-tls-verify",
                "proxy-url",
                "disable-compression"));
    if (!authorities.isEmpty()) {
      info.put(
          "certificate-authority-data",
          Base64.getEncoder().encodeToString(Pem.encode(authorities).getBytes(UTF_8)));
    }
    for (Node extension : cluster.get("extensions").items()) {
      if (extension.get("name").text().equals(GROUP + "/exec")) {
        info.put("config", extension.get("extension").toPlain());
      }
    }
    return info;
  }
}
