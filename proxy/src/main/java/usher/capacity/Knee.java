package usher.capacity;

import static usher.cost.Price.CORE_SEATS;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import usher.request.Fingerprint;

/**
 * Finds the number of costly seats beyond which more only make each request slower.
 *
 * <p>Probes cannot show this: the server lets a small request slip past lists that queue for etcd
 * or a core, so a ping takes about as long beside 60 of them as beside 3, while memory and the
 * slowest requests grow tenfold. The lists' own times do show it. If they take {@code stretch}
 * times their best with {@code seats} in use, then {@code seats / stretch} would do the same work.
 *
 * <p>A best time that was taken under load would hide the stretch. So now and then the seats dip to
 * a quarter for a few rounds, and the best times are taken afresh.
 */
final class Knee {
  /** Seats allowed past the knee, as a part of it, so that noise does not leave cores idle. */
  private static final double MOST_HEADROOM = 0.25;

  private static final double LEAST_HEADROOM = 0.1;

  /** How a round multiplies the seats while nothing is stretched. */
  private static final double FULL_STRIDE = 1.55;

  /** Added to both times of a ratio, so that jitter does not stretch a short request. */
  private static final double SLACK_NANOS = 10_000_000;

  /** Below this, a response's time does not depend on its size. */
  private static final double LEAST_BYTES = 100_000;

  /** Weights are those of a whole round, so that an average is no noisier on a large server. */
  private static final double NEWEST_WEIGHT = 0.3;

  /**
   * The best time is the lowest that this average has been, so any noise in it reads as stretch.
   */
  private static final double RECENT_WEIGHT = 0.2;

  /**
   * A request that beats the best time must count, or only the unlucky ones would move the seats.
   */
  private static final double LEAST_STRETCH = 0.5;

  private static final long FRESH_NANOS = 2_000_000_000L;

  /** Requests that hang, as on a broken aggregated API, make room for another this often. */
  private static final long HANGING_NANOS = 300_000_000;

  private static final long LONGEST_PATIENCE_NANOS = 30_000_000_000L;

  /**
   * A failure that takes longer may be a time-out under load, which is no reason to let more in.
   */
  private static final long PROMPT_FAILURE_NANOS = 50_000_000;

  private static final double NOTICEABLE_STRETCH = 1.15;
  private static final double DIP_PART = 0.25;

  private final Cache<Long, Pace> paces =
      Caffeine.newBuilder().maximumSize(10_000).executor(Runnable::run).build();
  private final SecondList secondList = new SecondList();
  private final Dips dips = new Dips();
  private double seats = CORE_SEATS;
  private double stretch = 1;
  private long measuredAt;
  private long movedAt;
  private long patienceNanos = HANGING_NANOS;

  /** Nanoseconds a byte, for responses of one kind and about one size. */
  private static final class Pace {
    long laps = 1;
    double recent;
    double best;

    /** The best as it stood when it was last taken with little company. */
    double bestUnloaded;

    double bestBeforeDip;
  }

  Knee(long now) {
    measuredAt = now;
    movedAt = now;
  }

  /** Never less than one core's: a request that runs alone is at its best. */
  double seats() {
    if (secondList.isBarred()) {
      return CORE_SEATS;
    }
    return dips.isDipping() ? dipSeats() : seats;
  }

  void ended(Lap lap, long roundTripNanos, long now) {
    if (lap.ending() == Lap.Ending.FAILED && lap.nanos() > roundTripNanos + PROMPT_FAILURE_NANOS) {
      return;
    }
    patienceNanos = Math.min(LONGEST_PATIENCE_NANOS, Math.max(HANGING_NANOS, 2 * lap.nanos()));
    if (now - measuredAt > FRESH_NANOS + lap.nanos()) {
      stretch = 1;
      dips.restart();
    }
    // One round of requests, however many, moves the estimate by one whole step.
    double weight = Math.min(NEWEST_WEIGHT, lap.partOfRound());
    double seen =
        lap.ending() == Lap.Ending.COMPARABLE ? measure(lap, roundTripNanos, now) : stretch;
    stretch += weight * (seen - stretch);
    double target = 1 + headroom();
    // The further the knee, the longer the stride, so that a large server is soon filled.
    double distance = Math.max(0, target - Math.max(1, stretch)) / headroom();
    double wanted = lap.laneSeats() * (target + distance * (FULL_STRIDE - target)) / seen;
    if (secondList.isBarred()) {
      seats = SecondList.SEATS;
    } else if (wanted > seats || seen > target) {
      // A lane that is little used says nothing against the room that it has.
      seats = Math.max(SecondList.SEATS, seats + weight * (wanted - seats));
    }
    if (secondList.isDueForAnotherTry(now)) {
      secondList.allow();
      dips.restart();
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
      patienceNanos = Math.min(2 * patienceNanos, LONGEST_PATIENCE_NANOS);
      dips.putOff();
      movedAt = now;
    }
  }

  /** Less on a small server, where one list too many is a large part of what others wait for. */
  private double headroom() {
    return Math.max(LEAST_HEADROOM, MOST_HEADROOM * (1 - CORE_SEATS / seats));
  }

  private double dipSeats() {
    return Math.max(CORE_SEATS, DIP_PART * seats);
  }

  private double measure(Lap lap, long roundTripNanos, long now) {
    double bytes = Math.max(LEAST_BYTES, (double) lap.bytes());
    double nanosPerByte = (Math.max(0, lap.nanos() - roundTripNanos) + SLACK_NANOS) / bytes;
    long key = Fingerprint.add(lap.kind(), Math.getExponent(bytes));
    Pace pace = paces.getIfPresent(key);
    if (pace == null) {
      pace = new Pace();
      pace.recent = nanosPerByte;
      pace.best = nanosPerByte / Math.max(1, stretch);
      pace.bestUnloaded = pace.best;
      paces.put(key, pace);
      return stretch;
    }
    // A kind's first times count alike, or one lucky time would stand as its best for long.
    double evenWeight = 1.0 / ++pace.laps;
    pace.recent +=
        Math.max(evenWeight, RECENT_WEIGHT * lap.partOfRound()) * (nanosPerByte - pace.recent);
    pace.best += evenWeight * (nanosPerByte / Math.max(1, stretch) - pace.best);
    // A request with little company shows what its kind takes now, be that more than it used to.
    // Other replicas and exempt callers do not dip with this one, so a dip is as quiet as it gets.
    boolean unloaded =
        dips.covered(lap, now)
            || secondList.wasBarredDuring(lap, now)
            || lap.laneSeats() <= 1.25 * dipSeats();
    if (unloaded) {
      // A dip's mean replaces the best outright: any trace of a cold server's would hide a stretch.
      double weight = Math.max(dips.weightOf(lap), NEWEST_WEIGHT * lap.partOfRound());
      pace.best += weight * (nanosPerByte - pace.best);
      pace.bestUnloaded = pace.best;
    }
    pace.best = Math.min(pace.best, pace.recent);
    if (!dips.isDipping()) {
      pace.bestBeforeDip = pace.best;
    }
    measuredAt = now;
    double seen = Math.max(LEAST_STRETCH, nanosPerByte / pace.best);
    // A best that has fallen under load, as when the server warms up, may hide a stretch too.
    boolean inDoubt =
        dips.isWarming() || Math.max(seen, pace.bestUnloaded / pace.best) > NOTICEABLE_STRETCH;
    // Only the rounds within a dip count towards its end.
    if (dips.isDipping() ? unloaded : !unloaded && inDoubt) {
      dips.count(lap, pace.bestBeforeDip > NOTICEABLE_STRETCH * pace.best, now);
    }
    secondList.judge(lap, seen, now);
    return seen;
  }
}
