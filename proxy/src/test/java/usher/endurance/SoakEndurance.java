package usher.endurance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertAll;
import static usher.endurance.SmallUsher.MB;

import java.io.IOException;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.LongFunction;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import usher.lab.Api;
import usher.lab.ControlPlane;
import usher.lab.load.BodyReader;
import usher.lab.load.Client;
import usher.lab.load.Flood;
import usher.lab.load.Idlers;
import usher.lab.load.LoadThread;
import usher.lab.load.Pacer;
import usher.lab.load.Request;
import usher.testing.Planes;
import usher.testing.SharedCluster;
import usher.testing.Signal;

/**
 * Ten minutes of mixed load on a real server, with a fault in each. Residents keep their
 * connections throughout, and each minute's visitors vanish in the middle of their requests.
 */
class SoakEndurance {
  private static final int MINUTES = 10;
  private static final List<String> USERS = IntStream.range(0, 20).mapToObj(i -> "u" + i).toList();
  private static final String BUSY = ConfigMaps.in("busy");

  private enum Fault {
    KILLED,
    FROZEN_BRIEFLY,
    FROZEN_PAST_THE_PING
  }

  private record Memory(long heap, long direct, long resident) {}

  private ControlPlane plane;
  private SmallUsher usher;

  @Test
  void memoryStaysFlat() throws Exception {
    try (ControlPlane real = realServer();
        SmallUsher started = new SmallUsher(real);
        QuietUser quiet = new QuietUser(started)) {
      plane = real;
      usher = started;
      Map<String, Long> atRest =
          await().until(usher::quota, now -> now.get("usher_open_requests") == 0);
      List<Memory> memory = new ArrayList<>();
      long start = System.nanoTime();
      try (LoadThread residents = new LoadThread("residents")) {
        settleIn(residents);
        for (int minute = 0; minute < MINUTES; minute++) {
          memory.add(minute(minute, start + TimeUnit.MINUTES.toNanos(minute)));
        }
      }
      Scrape totals = usher.scrape();
      System.out.printf(
          "soak: %d dispatched, %d refused, %d malformed, %d stalled readers, %d s of CPU%n",
          totals.sum("usher_dispatched_requests_total"),
          totals.sum("usher_rejected_requests_total"),
          totals.sum("usher_malformed_requests_total"),
          totals.sum("usher_stalled_readers_total"),
          totals.sum("process_cpu_seconds_total"));
      assertThat(totals.sum("usher_rejected_requests_total", "no-upstream")).isPositive();
      assertThat(totals.sum("usher_stalled_readers_total")).isPositive();
      assertThat(growth(memory, Memory::heap)).as("growth of the heap, in MB").isLessThan(1);
      assertThat(growth(memory, Memory::direct)).as("of direct memory").isLessThan(8);
      assertThat(growth(memory, Memory::resident)).as("of the process").isLessThan(32);
      usher.awaitQuota(atRest);
      usher.assertLoggedNoError();
      assertAll(IntStream.range(0, MINUTES).mapToObj(i -> () -> assertRecovered(quiet, start, i)));
    }
  }

  private static void assertRecovered(QuietUser quiet, long start, int minute) {
    long from = start + TimeUnit.SECONDS.toNanos(60L * minute + 52);
    String served = quiet.assertServed(from, from + TimeUnit.SECONDS.toNanos(6));
    System.out.printf("soak, end of minute %d: %s%n", minute + 1, served);
  }

  private static ControlPlane realServer() {
    ControlPlane plane =
        Planes.start(new ControlPlane(SharedCluster.programs(), USERS, "--goaway-chance=0.002"));
    QuietUser.createObject(plane);
    plane.admin().createNamespace("busy");
    for (int i = 0; i < 50; i++) {
      plane.admin().create(BUSY, ConfigMaps.json("object-" + i, 5000));
    }
    return plane;
  }

  private void settleIn(LoadThread thread) {
    Flood watches = new Flood(thread);
    for (String user : USERS) {
      Client client = usher.client(thread, user);
      for (int i = 0; i < 10; i++) {
        String more =
            "&timeoutSeconds=" + (10 + 5 * i) + "&fieldSelector=metadata.name%3Dobject-" + i;
        watches.add(client, ConfigMaps.watch("busy", more));
      }
      every(500, client, serial -> Request.get(BUSY + "/object-" + serial % 60));
    }
    Client client = usher.client(thread, "bob");
    Request upload = ConfigMaps.upload("busy", 200_000);
    every(250, client, serial -> Request.touch(BUSY + "/object-" + serial % 50, serial));
    every(2000, client, serial -> Request.get(BUSY));
    every(2000, client, serial -> upload);
    every(500, client, serial -> Request.get("/api/v1/pods%zz"));
    every(
        500,
        client,
        serial -> ConfigMaps.from(Request.get(BUSY), "bad-" + serial % 100, "stranger/1.0"));
  }

  private Memory minute(int minute, long start) throws Exception {
    Fault fault = Fault.values()[minute % Fault.values().length];
    try (LoadThread visitors = new LoadThread("visitors")) {
      visit(visitors);
      overHttp1();
      sleepUntil(start, 5);
      switch (fault) {
        case KILLED -> {
          plane.stopServer();
          sleepUntil(start, 8);
          plane.startServer();
        }
        case FROZEN_BRIEFLY, FROZEN_PAST_THE_PING -> {
          Signal.STOP.sendTo(plane.server());
          sleepUntil(start, fault == Fault.FROZEN_BRIEFLY ? 9 : 28);
          Signal.CONT.sendTo(plane.server());
        }
      }
      sleepUntil(start, 58);
      return measure(minute, fault);
    } finally {
      sleepUntil(start, 60);
    }
  }

  private void visit(LoadThread thread) {
    Idlers.open(thread, usher.front, 50, false);
    Idlers.open(thread, usher.front, 50, true);
    Flood flood = new Flood(thread);
    Client narrow = usher.narrowClient(thread, "mallory");
    for (int i = 0; i < 10; i++) {
      flood.add(narrow, serial -> ConfigMaps.watch("busy", ""), () -> BodyReader.NOTHING);
      flood.add(usher.client(thread, USERS.get(i)), ConfigMaps.watch("busy", ""));
    }
    flood.add(narrow, serial -> Request.get(BUSY), () -> BodyReader.NOTHING);
  }

  private void overHttp1() {
    Api bob = plane.pki().api(usher.process.url(), "bob");
    for (int i = 0; i < 5; i++) {
      var request = bob.request(BUSY + "/object-" + i).version(HttpClient.Version.HTTP_1_1);
      assertThat(bob.send(request).statusCode()).isIn(200, 429);
    }
  }

  private Memory measure(int minute, Fault fault) throws IOException {
    Memory now =
        new Memory(usher.heap().bytes(), usher.scrape().directBytes(), usher.residentBytes());
    System.out.printf(
        "soak, minute %d: heap %.1f MB, direct %.1f MB, resident %.0f MB; %s%n",
        minute + 1, now.heap() / MB, now.direct() / MB, now.resident() / MB, fault);
    return now;
  }

  /** The last three minutes against the fourth to sixth: each fault once, and after warming up. */
  private static double growth(List<Memory> memory, ToLongFunction<Memory> part) {
    long early = memory.subList(3, 6).stream().mapToLong(part).sum();
    long late = memory.subList(MINUTES - 3, MINUTES).stream().mapToLong(part).sum();
    return (late - early) / 3.0 / MB;
  }

  private static void every(int millis, Client client, LongFunction<Request> requests) {
    Pacer.start(client, Duration.ofMillis(millis), requests);
  }

  /** The passing of time is itself what is tested here. */
  private static void sleepUntil(long start, int second) throws InterruptedException {
    TimeUnit.NANOSECONDS.sleep(start + TimeUnit.SECONDS.toNanos(second) - System.nanoTime());
  }
}
