package usher.endurance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import usher.lab.ControlPlane;
import usher.lab.UsherProcess;
import usher.lab.load.Client;
import usher.lab.load.LoadThread;
import usher.lab.load.Target;

/** The packaged jar with 256 MB of heap and as much direct memory, seen from outside. */
final class SmallUsher implements AutoCloseable {
  static final double MB = 1 << 20;

  private static final List<String> GAUGES =
      List.of(
          "usher_current_executing_seats",
          "usher_current_inqueue_requests",
          "usher_open_requests",
          "usher_open_watches",
          "usher_client_connections",
          "usher_held_body_bytes");

  /** Spare connections to the server are kept until they have been idle for a while. */
  private static final Duration SETTLING = Duration.ofMinutes(3);

  final UsherProcess process;
  final Target front;
  private final ControlPlane plane;

  SmallUsher(ControlPlane plane) throws IOException {
    this.plane = plane;
    Path built = Path.of(System.getProperty("usher.jar", "target/usher.jar"));
    Path jar = Files.copy(built, plane.workspace().file("usher.jar"));
    String flags =
        String.join(
            " ",
            "-Xmx256m",
            "-XX:MaxDirectMemorySize=256m",
            // With the whole heap resident from the start, any growth of the process is native.
            "-Xms256m",
            "-XX:+AlwaysPreTouch",
            // Otherwise three full collections in four leave dead objects in place.
            "-XX:MarkSweepAlwaysCompactCount=1",
            "-Dio.netty.leakDetection.level=simple",
            "-Dio.netty.leakDetection.samplingInterval=32");
    process = new UsherProcess(plane, UsherProcess.launcher(jar, flags), "");
    front = Target.of(process.url(), plane.pki().authority().certificate());
  }

  Client client(LoadThread thread, String user) {
    return new Client(thread, front, plane.pki().token(user), user + "/1.0");
  }

  /** With HTTP/2's initial window, what the client leaves unread soon backs up into usher. */
  Client narrowClient(LoadThread thread, String user) {
    return new Client(
        thread,
        new Target(front.url(), front.tls(), 65_535),
        plane.pki().token(user),
        user + "/1.0");
  }

  Scrape scrape() {
    process.process().requireAlive();
    return new Scrape(process.admin().text("/metrics"));
  }

  Heap heap() throws IOException {
    return Heap.of(process.process().pid());
  }

  long residentBytes() {
    return scrape().sum("process_resident_memory_bytes");
  }

  /** What usher holds for its clients. */
  Map<String, Long> quota() throws IOException {
    Scrape scrape = scrape();
    Map<String, Long> quota = new LinkedHashMap<>();
    GAUGES.forEach(gauge -> quota.put(gauge, scrape.sum(gauge)));
    quota.put("sockets", sockets());
    return quota;
  }

  void awaitQuota(Map<String, Long> most) {
    await()
        .atMost(SETTLING)
        .pollInterval(Duration.ofSeconds(1))
        .untilAsserted(
            () -> {
              Map<String, Long> now = quota();
              most.forEach(
                  (name, count) ->
                      assertThat(now.get(name)).as("%s in %s", name, now).isBetween(0L, count));
            });
  }

  /** Netty reports a sample of leaked buffers as errors, once they have been collected. */
  void assertLoggedNoError() throws IOException {
    assertThat(Files.readString(process.process().log()))
        .doesNotContain("ERROR", "LEAK", "OutOfMemory", "OutOfDirectMemory");
  }

  private long sockets() throws IOException {
    long count = 0;
    Path descriptors = Path.of("/proc", Long.toString(process.process().pid()), "fd");
    try (DirectoryStream<Path> open = Files.newDirectoryStream(descriptors)) {
      for (Path descriptor : open) {
        count += isSocket(descriptor) ? 1 : 0;
      }
    }
    return count;
  }

  private static boolean isSocket(Path descriptor) throws IOException {
    try {
      return Files.readSymbolicLink(descriptor).toString().startsWith("socket:");
    } catch (NoSuchFileException closedMeanwhile) {
      return false;
    }
  }

  @Override
  public void close() throws IOException {
    process.close();
    Files.readString(process.process().log()).lines().limit(200).forEach(System.out::println);
  }
}
