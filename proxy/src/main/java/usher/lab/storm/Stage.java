package usher.lab.storm;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import usher.lab.Child;
import usher.lab.ControlPlane;
import usher.lab.LabException;
import usher.lab.Pki;
import usher.lab.Programs;
import usher.lab.UsherProcess;
import usher.lab.load.Batch;
import usher.lab.load.Client;
import usher.lab.load.Lane;
import usher.lab.load.Server;
import usher.lab.load.SlowServer;

/** What one run takes place on: a fresh server with the scenario's objects, and perhaps usher. */
final class Stage implements AutoCloseable {
  static final String QUIET_USER = "alice";
  static final String OTHER_USER = "bob";
  static final String WARM_UP_USER = "mallory";
  static final List<String> WATCHERS = numbered("watcher", 200);

  private static final Duration SLOW_DELAY = Duration.ofMillis(200);

  private final Scenario scenario;
  private final List<String> flooders;
  private final List<String> users = new ArrayList<>(WATCHERS);
  private final ControlPlane plane;
  private final Server direct;
  private Server front;
  private @Nullable SlowServer slowServer;
  private @Nullable UsherProcess usher;

  Stage(Programs programs, Scenario scenario) {
    this.scenario = scenario;
    flooders = numbered("flooder", scenario.users());
    users.addAll(flooders);
    plane = ControlPlane.with(programs).tokenUsers(users).prepare();
    users.addAll(Pki.TENANTS);
    direct = server(plane.url());
    front = direct;
  }

  void startServer() {
    if (scenario == Scenario.SLOW) {
      Map<String, String> byToken =
          users.stream().collect(Collectors.toMap(plane.pki()::token, user -> user));
      slowServer =
          new SlowServer(plane.url().getPort(), plane.pki().load("server"), byToken, SLOW_DELAY);
      return;
    }
    plane.startServer();
    Fixtures.NAMESPACES.forEach(plane.admin()::createNamespace);
    try (Lane lane = new Lane("set-up")) {
      Client admin = new Client(lane, direct, plane.pki().token(Pki.ADMIN), "set-up");
      Batch.run(admin, Fixtures.common());
      Batch.run(admin, scenario.objects());
    }
  }

  /** From now on, clients go through usher. */
  void startUsher(String settings) {
    usher = new UsherProcess(plane, UsherProcess.sameBuild(), settings);
    front = server(usher.url());
  }

  Client client(Lane lane, String user, String program) {
    return new Client(lane, front, plane.pki().token(user), program + "/1.0");
  }

  List<Client> flooders(Lane lane) {
    Server target = scenario == Scenario.BYPASS ? direct : front;
    return flooders.stream()
        .map(user -> new Client(lane, target, plane.pki().token(user), "flood-agent/1.0"))
        .toList();
  }

  /** The version to watch from, so as to get no initial events. */
  String latestVersion() {
    return plane
        .admin()
        .get(Fixtures.STORM + "?limit=1")
        .at("/metadata/resourceVersion")
        .asString();
  }

  Optional<Child> apiServer() {
    return scenario == Scenario.SLOW ? Optional.empty() : Optional.of(plane.server());
  }

  /** The child processes, by name. */
  Map<String, Child> children() {
    Map<String, Child> children = new LinkedHashMap<>();
    apiServer().ifPresent(server -> children.put("server", server));
    if (usher != null) {
      children.put("usher", usher.process());
    }
    return children;
  }

  /** Saves each child's log and usher's metrics, in files whose names begin with {@code run}. */
  void saveLogs(Path folder, String run) {
    try {
      for (Map.Entry<String, Child> child : children().entrySet()) {
        Path copy = folder.resolve(run + "." + child.getKey() + ".log");
        Files.copy(child.getValue().log(), copy, StandardCopyOption.REPLACE_EXISTING);
      }
      if (usher != null && usher.process().isAlive()) {
        Files.writeString(folder.resolve(run + ".metrics"), usher.admin().text("/metrics"));
      }
    } catch (IOException e) {
      throw new LabException("cannot save the logs in " + folder, e);
    }
  }

  @Override
  public void close() {
    if (usher != null) {
      usher.close();
    }
    if (slowServer != null) {
      slowServer.close();
    }
    plane.close();
  }

  private Server server(URI url) {
    return new Server(url, plane.pki().authority().certificate());
  }

  private static List<String> numbered(String prefix, int count) {
    return IntStream.range(0, count).mapToObj(number -> prefix + "-" + number).toList();
  }
}
