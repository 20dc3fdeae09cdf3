package usher.core.capacity;

import static usher.core.capacity.Tuning.TUNING;
import static usher.core.cost.WorkEstimate.CORE_SEATS;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;

/**
 * Stops the costly seats from growing where more only make each list slower. Probes may not show
 * this, since they pass the server's own queues by. If lists take {@code slowdown} times their
 * usual time with so many seats in use, that many times fewer would do the same work.
 */
final class GradientLimit implements Limit {
  /** A kind's usual time is the mean of about this many, taken under little load. */
  private static final int USUAL_SAMPLES = 16;

  /** Lists that are this quick show that their usual times are out of date. */
  private static final double OUTDATED = 0.6;

  private static final long MIN_ROUND_NANOS = 500_000_000;
  private static final int MAX_RATIOS = 1024;

  private final Cache<Long, Usual> usualByKind =
      Caffeine.newBuilder().maximumSize(10_000).executor(Runnable::run).build();
  private final Deque<Ratio> round = new ArrayDeque<>();
  private double base;
  private double seats;
  private double proven;
  private double slowdown = 1;
  private boolean slowStart = true;
  private boolean full;
  private long compared;

  private static final class Usual {
    int samples;
    double logPace;
  }

  private record Ratio(double value, long until) {}

  GradientLimit(double base) {
    this.base = base;
    this.seats = base;
  }

  @Override
  public double seats() {
    return seats;
  }

  @Override
  public Constraint constraint() {
    return seats == base ? Constraint.CORES : Constraint.LATENCY;
  }

  void begin(double newBase, double startingSeats) {
    base = newBase;
    seats = startingSeats;
    slowStart = false;
  }

  /** Only requests that end move it, so lists that hang or are huge let no more in. */
  void sample(LatencySample sample, long now) {
    if (sample.comparable()) {
      compare(sample, now);
      compared++;
    }
    if (slowdown > TUNING.tolerance()) {
      double useful = Math.min(seats, sample.laneSeats() * TUNING.tolerance() / slowdown);
      seats = Math.max(base, seats + sample.partOfRound() * (useful - seats));
      // The first few may only have been compared with a lucky one.
      slowStart &= compared < USUAL_SAMPLES;
    } else if (full && seats < 2 * sample.laneSeats() + CORE_SEATS) {
      proven = sample.laneSeats();
      seats += (slowStart ? 1 : TUNING.listGain()) * sample.partOfRound() * sample.laneSeats();
    }
  }

  /** The lower quartile leaves out the luck of single lists. */
  void step(Load load, long now) {
    full = load.full();
    round.removeIf(ratio -> now - ratio.until() > 0);
    double[] ratios = round.stream().mapToDouble(Ratio::value).sorted().toArray();
    slowdown = ratios.length == 0 ? 1 : ratios[(ratios.length - 1) / 4];
  }

  private void compare(LatencySample sample, long now) {
    Usual usual = Objects.requireNonNull(usualByKind.get(sample.kind(), kind -> new Usual()));
    if (usual.samples > 0 && round.size() < MAX_RATIOS) {
      long until = now + Math.max(MIN_ROUND_NANOS, sample.nanos());
      round.add(new Ratio(sample.pace() / Math.exp(usual.logPace), until));
    }
    // If halving the seats has not helped, the lists have become slower for a reason of their own.
    boolean unloaded = sample.laneSeats() <= Math.max(base + CORE_SEATS / 2.0, proven / 2);
    if (unloaded || usual.samples < USUAL_SAMPLES || slowdown < OUTDATED) {
      boolean settled = usual.samples == USUAL_SAMPLES && slowdown >= OUTDATED;
      usual.samples = Math.min(USUAL_SAMPLES, usual.samples + 1);
      double pace = unloaded ? sample.pace() : sample.pace() / Math.max(1, slowdown);
      // The load may be another replica's, so a settled time moves only over many rounds.
      double weight = (settled ? sample.partOfRound() / 4 : 1) / usual.samples;
      usual.logPace += weight * (Math.log(pace) - usual.logPace);
    }
  }
}
