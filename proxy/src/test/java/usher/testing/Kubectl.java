package usher.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import usher.lab.Child;

/** Real kubectl with one kubeconfig, such as those that {@code ControlPlane.pki()} writes. */
public record Kubectl(Path kubeconfig, Map<String, String> environment) {
  public Kubectl(Path kubeconfig) {
    this(kubeconfig, Map.of());
  }

  public Kubectl withVariable(String name, String value) {
    Map<String, String> more = new HashMap<>(environment);
    more.put(name, value);
    return new Kubectl(kubeconfig, more);
  }

  /** Asserts success, and returns the standard output. */
  public String ok(String... arguments) {
    return run(arguments).succeeded();
  }

  public Command run(String... arguments) {
    return feed(new byte[0], arguments);
  }

  public Command feed(byte[] input, String... arguments) {
    return Command.run(command(arguments), input);
  }

  public String apply(String yaml) {
    return feed(yaml.getBytes(UTF_8), "apply", "--validate=false", "-f", "-").succeeded();
  }

  /** Starts a command that keeps running. What it prints goes to its {@link Child#log}. */
  public Child start(String... arguments) {
    try {
      Path log = Files.createTempFile(kubeconfig.getParent(), "kubectl-", ".log");
      return Child.start("kubectl", command(arguments), log);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private ProcessBuilder command(String... arguments) {
    ProcessBuilder builder = new ProcessBuilder(SharedCluster.programs().get("kubectl").toString());
    builder.command().addAll(List.of(arguments));
    builder.environment().put("KUBECONFIG", kubeconfig.toString());
    builder
        .environment()
        .put("KUBECACHEDIR", kubeconfig.resolveSibling("kubectl-cache").toString());
    builder.environment().put("KUBERC", "off");
    builder.environment().putAll(environment);
    return builder;
  }
}
