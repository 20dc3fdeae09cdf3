package usher.core.capacity;

import static usher.core.cost.WorkEstimate.CORE_SEATS;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import usher.core.request.Fingerprint;

/**
 * Finds the number of costly seats beyond which more only make each request slower.
 *
 * <p>Probes cannot show this: the server lets a small request slip past lists that queue for etcd
 * or a core, so a ping takes about as long beside 60 of them as beside 3, while memory and the
 * slowest requests grow tenfold. The lists' own times do show it. If they take {@code window} times
 * their best with {@code seats} in use, then {@code seats / window} would do the same work.
 *
 * <p>A best time that was taken under load would hide the window. So now and then the seats probe
 * to a quarter for a few rounds, and the best times are taken afresh.
 */
final class GradientLimit {
  /** Seats allowed past the gradient, as a part of it, so that noise does not leave cores idle. */
  private static final double MAX_HEADROOM = 0.25;

  private static final double MIN_HEADROOM = 0.1;

  /** How a round multiplies the seats while nothing is stretched. */
  private static final double FULL_STRIDE = 1.55;

  /** Added to both times of a ratio, so that jitter does not window a short request. */
  private static final double SLACK_NANOS = 10_000_000;

  /** Below this, a response's time does not depend on its size. */
  private static final double MIN_BYTES = 100_000;

  /** Weights are those of a whole round, so that an average is no noisier on a large server. */
  private static final double NEWEST_WEIGHT = 0.3;

  /** The best time is the lowest that this average has been, so any noise in it reads as window. */
  private static final double RECENT_WEIGHT = 0.2;

  /**
   * A request that beats the best time must count, or only the unlucky ones would move the seats.
   */
  private static final double MIN_WINDOW = 0.5;

  private static final long FRESH_NANOS = 2_000_000_000L;

  /** Requests that hang, as on a broken aggregated API, make room for another this often. */
  private static final long HANGING_NANOS = 300_000_000;

  private static final long MAX_PATIENCE_NANOS = 30_000_000_000L;

  /**
   * A failure that takes longer may be a time-out under load, which is no reason to let more in.
   */
  private static final long PROMPT_FAILURE_NANOS = 50_000_000;

  private static final double NOTICEABLE_WINDOW = 1.15;
  private static final double PROBE_PART = 0.25;

  private final Cache<Long, Pace> paces =
      Caffeine.newBuilder().maximumSize(10_000).executor(Runnable::run).build();
  private final SecondList secondList = new SecondList();
  private final MinRttProbes probes = new MinRttProbes();
  private double seats = CORE_SEATS;
  private double window = 1;
  private long measuredAt;
  private long movedAt;
  private long patienceNanos = HANGING_NANOS;

  /** Nanoseconds a byte, for responses of one kind and about one size. */
  private static final class Pace {
    long samples = 1;
    double recent;
    double best;

    /** The best as it stood when it was last taken with little company. */
    double bestUnloaded;

    double bestBeforeProbe;
  }

  GradientLimit(long now) {
    measuredAt = now;
    movedAt = now;
  }

  /** Never less than one core's: a request that runs alone is at its best. */
  double seats() {
    if (secondList.isBarred()) {
      return CORE_SEATS;
    }
    return probes.isDipping() ? probeSeats() : seats;
  }

  void ended(LatencySample sample, long roundTripNanos, long now) {
    if (sample.ending() == LatencySample.Ending.FAILED
        && sample.nanos() > roundTripNanos + PROMPT_FAILURE_NANOS) {
      return;
    }
    patienceNanos = Math.min(MAX_PATIENCE_NANOS, Math.max(HANGING_NANOS, 2 * sample.nanos()));
    if (now - measuredAt > FRESH_NANOS + sample.nanos()) {
      window = 1;
      probes.restart();
    }
    // One round of requests, however many, moves the estimate by one whole step.
    double weight = Math.min(NEWEST_WEIGHT, sample.partOfRound());
    double seen =
        sample.ending() == LatencySample.Ending.COMPARABLE
            ? measure(sample, roundTripNanos, now)
            : window;
    window += weight * (seen - window);
    double target = 1 + headroom();
    // The further the gradient, the longer the stride, so that a large server is soon filled.
    double distance = Math.max(0, target - Math.max(1, window)) / headroom();
    double wanted = sample.laneSeats() * (target + distance * (FULL_STRIDE - target)) / seen;
    if (secondList.isBarred()) {
      seats = SecondList.SEATS;
    } else if (wanted > seats || seen > target) {
      // A lane that is little used says nothing against the room that it has.
      seats = Math.max(SecondList.SEATS, seats + weight * (wanted - seats));
    }
    if (secondList.isDueForAnotherTry(now)) {
      secondList.allow();
      probes.restart();
    }
    movedAt = now;
  }

  /** Takes one step's delay, in parts of its target. */
  void observe(double delay, Load load) {
    secondList.observe(delay, load);
  }

  /**
   * Makes room for one more when nothing ends. Those that run may hang, or may be huge and slow one
   * another, so for more of the same resource each wait is twice as long as the last.
   */
  void allowForHanging(Load load, long now) {
    if (!load.full()) {
      movedAt = now;
    } else if (now - movedAt >= (load.strangerWaits() ? HANGING_NANOS : patienceNanos)) {
      secondList.allow();
      seats = Math.max(seats, load.peakSeats() + CORE_SEATS);
      patienceNanos = Math.min(2 * patienceNanos, MAX_PATIENCE_NANOS);
      probes.putOff();
      movedAt = now;
    }
  }

  /** Less on a small server, where one list too many is a large part of what others wait for. */
  private double headroom() {
    return Math.max(MIN_HEADROOM, MAX_HEADROOM * (1 - CORE_SEATS / seats));
  }

  private double probeSeats() {
    return Math.max(CORE_SEATS, PROBE_PART * seats);
  }

  private double measure(LatencySample sample, long roundTripNanos, long now) {
    double bytes = Math.max(MIN_BYTES, (double) sample.bytes());
    double nanosPerByte = (Math.max(0, sample.nanos() - roundTripNanos) + SLACK_NANOS) / bytes;
    long key = Fingerprint.add(sample.kind(), Math.getExponent(bytes));
    Pace pace = paces.getIfPresent(key);
    if (pace == null) {
      pace = new Pace();
      pace.recent = nanosPerByte;
      pace.best = nanosPerByte / Math.max(1, window);
      pace.bestUnloaded = pace.best;
      paces.put(key, pace);
      return window;
    }
    // A kind's first times count alike, or one lucky time would stand as its best for long.
    double evenWeight = 1.0 / ++pace.samples;
    pace.recent +=
        Math.max(evenWeight, RECENT_WEIGHT * sample.partOfRound()) * (nanosPerByte - pace.recent);
    pace.best += evenWeight * (nanosPerByte / Math.max(1, window) - pace.best);
    // A request with little company shows what its kind takes now, be that more than it used to.
    // Other replicas and exempt callers do not probe with this one, so a probe is as quiet as it
    // gets.
    boolean unloaded =
        probes.covered(sample, now)
            || secondList.wasBarredDuring(sample, now)
            || sample.laneSeats() <= 1.25 * probeSeats();
    if (unloaded) {
      // A probe's mean replaces the best outright: any trace of a cold server's would hide a
      // window.
      double weight = Math.max(probes.weightOf(sample), NEWEST_WEIGHT * sample.partOfRound());
      pace.best += weight * (nanosPerByte - pace.best);
      pace.bestUnloaded = pace.best;
    }
    pace.best = Math.min(pace.best, pace.recent);
    if (!probes.isDipping()) {
      pace.bestBeforeProbe = pace.best;
    }
    measuredAt = now;
    double seen = Math.max(MIN_WINDOW, nanosPerByte / pace.best);
    // A best that has fallen under load, as when the server warms up, may hide a window too.
    boolean inDoubt =
        probes.isWarming() || Math.max(seen, pace.bestUnloaded / pace.best) > NOTICEABLE_WINDOW;
    // Only the rounds within a probe count towards its end.
    if (probes.isDipping() ? unloaded : !unloaded && inDoubt) {
      probes.count(sample, pace.bestBeforeProbe > NOTICEABLE_WINDOW * pace.best, now);
    }
    secondList.judge(sample, seen, now);
    return seen;
  }
}
