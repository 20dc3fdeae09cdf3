package usher.lab;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * {@code usher serve} as a child process in front of a control plane, with the admin's credentials.
 * It presents the control plane's own certificate, so the same clients can reach both.
 */
public final class UsherProcess implements AutoCloseable {
  /** What the launcher gives {@code usher serve}. A test keeps the two the same. */
  static final String JVM_FLAGS =
      "-XX:+UseSerialGC -Xms128m -Xmn48m -XX:+ExitOnOutOfMemoryError -XX:+PerfDisableSharedMem"
          + " -XX:Tier3InvocationThreshold=1000 -XX:Tier3MinInvocationThreshold=500 -XX:Tier3CompileThreshold=10000"
          + " -XX:MaxInlineLevel=4 -XX:FreqInlineSize=70 -XX:InlineSmallCode=600"
          + " -Dio.netty.leakDetection.level=disabled";

  private static final Path HUGE_PAGES = Path.of("/sys/kernel/mm/transparent_hugepage/enabled");

  private final int port = Ports.free();
  private final int adminPort = Ports.free();

  private final Path config;
  private final HttpClient http;
  private final ProcessBuilder builder;
  private final Path log;
  private final Path adminTokenFile;
  private Child child;

  /** The command that runs usher from the same classes as this JVM. */
  public static List<String> sameBuild() {
    String classPath =
        Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
            .map(entry -> Path.of(entry).toAbsolutePath().toString())
            .collect(Collectors.joining(File.pathSeparator));
    // -jar, so that the manifest's settings apply.
    return classPath.endsWith(".jar") && !classPath.contains(File.pathSeparator)
        ? java("-jar", classPath)
        : java("-cp", classPath, "usher.cli.Main");
  }

  /** This JVM's own {@code java}, with the flags that the launcher would give a proxy. */
  public static List<String> java(String... arguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    Arrays.stream(System.getenv().getOrDefault("USHER_JAVA_OPTS", launcherFlags()).split("\\s+"))
        .filter(flag -> !flag.isEmpty())
        .forEach(command::add);
    command.addAll(List.of(arguments));
    return command;
  }

  /**
   * Returns once usher is ready.
   *
   * @param settings more top-level YAML keys, of which {@code upstream} replaces the usual one;
   *     paths start at the control plane's workspace
   */
  public UsherProcess(ControlPlane plane, List<String> command, String settings) {
    Workspace workspace = plane.workspace();
    String upstream =
        settings.contains("upstream:")
            ? ""
            : "upstream: {kubeconfig: " + plane.kubeconfig(Pki.ADMIN).getFileName() + "}";
    String name = "usher-" + port;
    adminTokenFile = workspace.file("admin-token");
    if (!Files.exists(adminTokenFile)) {
      workspace.write("admin-token", UUID.randomUUID().toString());
    }
    config =
        workspace.write(
            name + ".yaml",
            """
            listen: {address: "%s", tls: {cert: server.crt, key: server.key}}
            admin: {address: "%s", tokenFile: admin-token}
            stateDir: %s
            %s
            %s
            """
                .formatted(
                    url().getAuthority(),
                    adminUrl().getAuthority(),
                    name + "-state",
                    upstream,
                    settings));
    http = plane.admin().client();
    builder = new ProcessBuilder(new ArrayList<>(command));
    builder.command().addAll(List.of("serve", "--config", config.toString()));
    log = workspace.file(name + ".log");
    start();
  }

  /** Starts it again on the same ports, after it has ended. */
  public void start() {
    child = Child.start("usher", builder, log);
    try {
      Api admin = new Api(http, adminUrl(), null);
      child.awaitReady(Duration.ofMinutes(1), () -> admin.answers("/readyz"));
    } catch (RuntimeException e) {
      child.close();
      throw e;
    }
  }

  public URI url() {
    return URI.create("https://" + Ports.LOOPBACK + ":" + port);
  }

  public URI adminUrl() {
    return URI.create("http://" + Ports.LOOPBACK + ":" + adminPort);
  }

  /** The admin port, with its token. */
  public Api admin() {
    try {
      String token = Files.readString(adminTokenFile).strip();
      return new Api(http, adminUrl(), token);
    } catch (IOException e) {
      throw new LabException("cannot read usher's admin token", e);
    }
  }

  /** The same for all the ushers of a control plane. */
  public Path adminTokenFile() {
    return adminTokenFile;
  }

  public Path config() {
    return config;
  }

  public Child process() {
    return child;
  }

  @Override
  public void close() {
    child.close();
  }

  private static String launcherFlags() {
    try {
      return JVM_FLAGS
          + (Files.readString(HUGE_PAGES).contains("[madvise]")
              ? " -XX:+UseTransparentHugePages"
              : "");
    } catch (IOException noHugePages) {
      return JVM_FLAGS;
    }
  }
}
