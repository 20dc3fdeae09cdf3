package usher.core.capacity;

import static usher.core.cost.WorkEstimate.CORE_SEATS;

import usher.core.time.Clock;

/**
 * Steers the limits of the cheap and the costly lane, so that the server is busy but its delay
 * stays near a target.
 *
 * <p>Each step multiplies a limit by {@code (target / delay) ^ GAIN}, within bounds. Below the
 * target any lane that is full grows. Above it one lane is cut: the costly one, unless it makes
 * only a small part of the work. Steps are proportional, so 64 cores are found about as fast as 2.
 */
public final class Capacity {
  public static final long STEP_NANOS = 100_000_000;
  public static final double CHEAP_FLOOR_SEATS = CORE_SEATS / 2.0;
  public static final double COSTLY_FLOOR_SEATS = CORE_SEATS / 4.0;

  /** A time slice of Go's and a half: every core is busy, and next to nothing waits. */
  private static final double TARGET_NANOS = 15_000_000;

  /** A long path has jitter of its own. */
  private static final double TARGET_PER_ROUND_TRIP = 0.15;

  private static final double GAIN = 0.07;
  private static final double DEEPEST_CUT = 0.75;
  private static final double STEEPEST_RISE = 1.12;

  /** The part of the work that costly requests keep when cheap ones flood too. */
  private static final double COSTLY_SHARE = 0.25;

  private final Clock clock;
  private final ServerDelay delay;
  private final OutsideLoad outside = new OutsideLoad();
  private final SeatLimit cheap = new SeatLimit(CHEAP_FLOOR_SEATS, 4 * CORE_SEATS);
  private final SeatLimit costly = new SeatLimit(COSTLY_FLOOR_SEATS, 2 * CORE_SEATS);
  private final GradientLimit gradient;
  private long delayNanos;
  private double cheapWork;
  private double costlyWork;
  private double cheapSeatsBeforeTest;
  private double cheapUseBeforeTest;

  private boolean observing;

  public Capacity(Clock clock, ServerDelay delay) {
    this.clock = clock;
    this.delay = delay;
    this.gradient = new GradientLimit(clock.nanos());
  }

  public double cheapSeats() {
    return cheap.seats();
  }

  public double costlySeats() {
    return Math.min(costly.seats(), gradient.seats());
  }

  public void ended(LatencySample sample) {
    gradient.ended(sample, delay.roundTripNanos(), clock.nanos());
  }

  /** The server's delay at the last step. */
  public long delayNanos() {
    return delayNanos;
  }

  /** Whether the server is slow for reasons that cutting seats does not mend. */
  public boolean hasOutsideLoad() {
    return outside.isPresent();
  }

  /**
   * While limits hold nothing back, a cut cannot help: they stay where the server last bore them.
   */
  public void setObserving(boolean isObserving) {
    observing = isObserving;
  }

  /** To be called every {@link #STEP_NANOS}. */
  public void step(Load cheapLoad, Load costlyLoad) {
    delayNanos = delay.nanos();
    if (delay.isUnreachable()) {
      cheap.restart();
      costly.restart();
      outside.endTest();
      return;
    }
    cheapWork += 0.1 * (cheapLoad.workNanos() - cheapWork);
    // A long list is paid for when it starts, but keeps its core for as long as it holds seats.
    double costlyHeld = (double) costlyLoad.seats() / CORE_SEATS * STEP_NANOS;
    costlyWork += 0.1 * (Math.max((double) costlyLoad.workNanos(), costlyHeld) - costlyWork);

    double target = TARGET_NANOS + TARGET_PER_ROUND_TRIP * delay.roundTripNanos();
    outside.observe(delayNanos, target, clock.nanos());
    gradient.observe(delayNanos / target, costlyLoad);
    boolean steering = cheapLoad.full() || costlyLoad.full() || delayNanos > target;
    if (steering) {
      delay.alert();
    }
    if (!steering || outside.isPresent()) {
      delay.passUnloaded(STEP_NANOS);
    }

    double factor = Math.pow((target + outside.toleratedNanos()) / Math.max(1, delayNanos), GAIN);
    if (factor >= 1) {
      outside.endTest();
      cheap.grow(Math.min(STEEPEST_RISE, factor), cheapLoad);
      costly.grow(Math.min(STEEPEST_RISE, factor), costlyLoad);
      gradient.allowForHanging(costlyLoad, clock.nanos());
    } else if (!observing) {
      cut(Math.max(DEEPEST_CUT, factor), cheapLoad, costlyLoad);
    }
  }

  private void cut(double factor, Load cheapLoad, Load costlyLoad) {
    if (outside.beginsTest()) {
      cheapSeatsBeforeTest = cheap.seats();
      cheapUseBeforeTest = cheap.effective(cheapLoad);
    }
    boolean costlyToBlame = costlyWork > COSTLY_SHARE * (cheapWork + costlyWork);
    if (costlyToBlame && !costly.isAtFloor()) {
      // Requests are not interrupted, so the last cut may still be taking effect.
      if (costlyLoad.seats() <= costly.seats() + CORE_SEATS) {
        costly.cut(factor, costlyLoad);
      }
    } else if (!cheap.isAtFloor() && cheap.seats() > cheapUseBeforeTest / 3) {
      // Cheap requests keep a third until the cut shows a gain. A half could hide the gain, since
      // the smoothed delay never shows the peak from which it fell.
      cheap.cut(factor, cheapLoad);
    } else if (outside.outlastsDeepCut(clock.nanos())) {
      cheap.raiseTo(cheapSeatsBeforeTest);
    }
  }
}
