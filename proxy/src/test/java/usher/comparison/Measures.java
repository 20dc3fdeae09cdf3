package usher.comparison;

import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.ToLongBiFunction;
import usher.comparison.Comparison.Measure;

/** The measurements, on one testbed. */
final class Measures {
  private static final int USERS = 100;
  private static final int BUSY_WATCHES = 2000;
  private static final int IDLE_WATCHES = 50_000;

  private final Testbed bed;
  private final Rounds rounds;
  private final H2load h2load;

  Measures(Testbed bed, Rounds rounds) {
    this.bed = bed;
    this.rounds = rounds;
    this.h2load = new H2load(bed);
  }

  /** One process of each proxy carries all kinds of traffic, as it would in a cluster. */
  void traffic(List<Measure> wanted) {
    if (wanted.stream().allMatch(each -> each == Measure.MEMORY || each == Measure.START)) {
      return;
    }
    try (Proxy usher = Proxy.usher(bed);
        Proxy haproxy = Proxy.haproxy(bed)) {
      List<Proxy> proxies = List.of(usher, haproxy);
      gets(usher, rounds.warmUp());
      if (wanted.contains(Measure.GET)) {
        cpu("CPU per 2 KiB GET, µs", 1e3, proxies, this::gets);
      }
      if (wanted.contains(Measure.LATENCY)) {
        latency(usher, haproxy);
      }
      if (wanted.contains(Measure.LIST)) {
        lists(usher, rounds.warmUp().dividedBy(4));
        cpu("CPU per 4 MiB list, ms", 1e6, proxies, this::lists);
      }
      if (wanted.contains(Measure.EVENTS) && bed.scripted() != null) {
        events(proxies);
      }
    }
  }

  void memory() {
    Table.print(
        "resident memory per idle watch, KiB",
        bytesPerWatch(Proxy::usher) / 1024,
        bytesPerWatch(Proxy::haproxy) / 1024);
  }

  void start() {
    LongSupplier usher =
        () -> {
          try (Proxy proxy = Proxy.usher(bed)) {
            return proxy.startNanos();
          }
        };
    List<List<Long>> times =
        rounds.alternate(List.of(usher, () -> OneCall.nanos(bed)), LongSupplier::getAsLong);
    Table.print(
        "start to ready, ms; the other is a JVM's one call",
        Rounds.median(times.get(0), nanos -> nanos / 1e6),
        Rounds.median(times.get(1), nanos -> nanos / 1e6));
  }

  private long gets(Proxy proxy, Duration time) {
    return h2load.flatOut(proxy.port(), Content.OBJECT_PATH, 16, 8, time);
  }

  private long lists(Proxy proxy, Duration time) {
    return h2load.flatOut(proxy.port(), Content.LIST_PATH, 4, 1, time);
  }

  private void events(List<Proxy> proxies) {
    try (Watchers throughUsher = watch(proxies.get(0), "configmaps", BUSY_WATCHES);
        Watchers throughOther = watch(proxies.get(1), "secrets", BUSY_WATCHES)) {
      throughUsher.receiveFor(rounds.warmUp().dividedBy(3));
      cpu(
          "CPU per 2 KiB event, 2,000 watches, µs",
          1e3,
          proxies,
          (proxy, time) ->
              (proxy.equals(proxies.get(0)) ? throughUsher : throughOther).receiveFor(time));
    }
  }

  private void cpu(
      String what, double unitNanos, List<Proxy> proxies, ToLongBiFunction<Proxy, Duration> load) {
    List<List<Double>> costs =
        rounds.alternate(
            proxies,
            proxy -> {
              long before = proxy.cpuNanos();
              long done = load.applyAsLong(proxy, rounds.each());
              return (proxy.cpuNanos() - before) / unitNanos / done;
            });
    print(what, Rounds.median(costs.get(0), x -> x), Rounds.median(costs.get(1), x -> x));
  }

  private void latency(Proxy usher, Proxy haproxy) {
    h2load.paced(usher.port(), rounds.warmUp().dividedBy(4));
    List<List<long[]>> runs =
        rounds.alternate(
            List.of(usher.port(), haproxy.port(), bed.backendPort()),
            port -> h2load.paced(port, rounds.each()));
    for (int percentile : new int[] {50, 99}) {
      double[] micros =
          runs.stream()
              .mapToDouble(
                  side -> Rounds.median(side, sorted -> sorted[sorted.length * percentile / 100]))
              .toArray();
      print(
          "p" + percentile + " added at 1,000 a second, µs",
          micros[0] - micros[2],
          micros[1] - micros[2]);
    }
  }

  /** The warm-up keeps compiled code and the young generation out of the difference. */
  private double bytesPerWatch(Function<Testbed, Proxy> starter) {
    try (Proxy proxy = starter.apply(bed)) {
      gets(proxy, rounds.warmUp().dividedBy(3));
      long before = proxy.residentBytes();
      try (Watchers idle = watch(proxy, "pods", IDLE_WATCHES)) {
        idle.receiveFor(Duration.ZERO);
        return (proxy.residentBytes() - before) / (double) IDLE_WATCHES;
      }
    }
  }

  private Watchers watch(Proxy proxy, String resource, int count) {
    return new Watchers(bed, proxy.port(), "/api/v1/" + resource, USERS, count / USERS);
  }

  private void print(String what, double usher, double other) {
    Table.print(what + " (" + bed.backendName() + ")", usher, other);
  }
}
