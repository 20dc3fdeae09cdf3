package usher.endurance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import usher.lab.ControlPlane;
import usher.lab.load.LoadThread;
import usher.lab.load.Pacer;
import usher.lab.load.Request;
import usher.lab.load.Sample;

/** alice sends ten small requests a second on one connection, and every fifth is a write. */
final class QuietUser implements AutoCloseable {
  private static final String OBJECT = ConfigMaps.in("quiet") + "/small";

  private final LoadThread thread = new LoadThread("quiet");
  private final Pacer pacer;

  static void createObject(ControlPlane plane) {
    plane.admin().createNamespace("quiet");
    plane.admin().create(ConfigMaps.in("quiet"), ConfigMaps.json("small", 100));
  }

  /** Returns once a second's requests have been served. */
  QuietUser(SmallUsher usher) {
    long start = System.nanoTime();
    pacer =
        Pacer.start(
            usher.client(thread, "alice"),
            Duration.ofMillis(100),
            serial -> serial % 5 == 0 ? Request.touch(OBJECT, serial) : Request.get(OBJECT));
    finished(start, start + Duration.ofSeconds(1).toNanos());
  }

  /**
   * Each request due in this time must have succeeded at its first try. Says how long they took.
   */
  String assertServed(long from, long until) {
    List<Sample> samples = finished(from, until);
    assertThat(
            samples.stream().filter(each -> each.fault() != null || each.refusals() > 0).limit(5))
        .as("the quiet user's first failed or refused requests, of %d", samples.size())
        .isEmpty();
    long[] millis = samples.stream().mapToLong(each -> each.nanos() / 1_000_000).sorted().toArray();
    return "%d quiet requests, median %d ms, longest %d ms"
        .formatted(millis.length, millis[millis.length / 2], millis[millis.length - 1]);
  }

  private List<Sample> finished(long from, long until) {
    return await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> pacer.between(from, until),
            samples ->
                System.nanoTime() - until > 0
                    && !samples.isEmpty()
                    && samples.stream().allMatch(Sample::finished));
  }

  @Override
  public void close() {
    thread.close();
  }
}
