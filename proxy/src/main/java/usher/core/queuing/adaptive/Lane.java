package usher.core.queuing.adaptive;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import usher.core.capacity.Load;
import usher.core.cost.WorkEstimate;

/**
 * One lane's seats: whether a request fits now, and which level's turn it is.
 *
 * <p>The limit is on the average. A request that only partly fits may start, and the seat-seconds
 * that it takes beyond the limit are owed before the next such one. So a limit of half a list runs
 * one list half of the time. Such starts are also spaced out. Two lists that start together go
 * through the same stages together, and so want the same core, or the same lock, at the same time.
 */
final class Lane {
  /** A server holds several times a response's size in memory while it sends it. */
  private static final long MAX_BYTES_IN_FLIGHT = 512L << 20;

  /** Debt is forgiven beyond this many seconds of the limit, so no pause is longer. */
  private static final double MAX_PAUSE_SECONDS = 1;

  /** A request that hangs must not keep the next one out for as long as it is expected to take. */
  private static final double MAX_SPACING_SECONDS = 0.3;

  /** The guaranteed pace stops here, so that a server that answers nothing is not buried. */
  private static final int MAX_SEATS_AT_GUARANTEED_PACE = 1_000;

  final LaneName name;
  private final double floorSeats;

  /** Work a second, in seat-sized requests, that may start however many seats are taken. */
  private final double guaranteedPace;

  private final List<AdaptiveLevel.Part> backlogged = new ArrayList<>();

  /** Running requests that had to wait, and so have accounts. */
  private final Set<AdaptiveJob> charged = new LinkedHashSet<>();

  private final Map<Long, Integer> runningByResource = new HashMap<>();
  private double limit;

  /**
   * This replica's part of the floor. The pace is not shared: one replica may have all the nodes.
   */
  private double ownPart = 1;

  private double virtualTime;
  private int waiting;
  private int limitedSeats;
  private int exemptSeats;
  private long bytesInFlight;
  private double debt;
  private double paceAllowance;
  private double service;
  private long updatedAt;
  private long lastStartAt;
  private double lastStartService;

  private int peakSeats;
  private boolean full;
  private long workNanos;

  Lane(LaneName name, double floorSeats, double guaranteedPace, long now) {
    this.name = name;
    this.floorSeats = floorSeats;
    this.guaranteedPace = guaranteedPace;
    this.paceAllowance = guaranteedPace / 2;
    this.updatedAt = now;
  }

  int waiting() {
    return waiting;
  }

  int seatsInUse() {
    return limitedSeats + exemptSeats;
  }

  double limit() {
    return limit;
  }

  void setPart(double newPart) {
    ownPart = newPart;
  }

  void setLimit(double seats) {
    limit = seats;
  }

  /** Settles debt and allowance up to now. It comes before any change to the seats in use. */
  void catchUp(long now) {
    double seconds = (now - updatedAt) / 1e9;
    updatedAt = now;
    service += seatsInUse() * seconds;
    double available = available();
    debt =
        Math.max(
            0,
            Math.min(available * MAX_PAUSE_SECONDS, debt + (limitedSeats - available) * seconds));
    paceAllowance = Math.min(guaranteedPace / 2, paceAllowance + guaranteedPace * seconds);
  }

  boolean fits(AdaptiveJob job) {
    if (limitedSeats > 0 && bytesInFlight + job.estimate().bytes() > MAX_BYTES_IN_FLIGHT) {
      return false;
    }
    double available = available();
    if (limitedSeats + job.width() <= available) {
      return true;
    }
    full = true;
    return (limitedSeats < available && debt == 0 && isSpacedFromLastStart(available))
        || (paceAllowance > 0 && limitedSeats < MAX_SEATS_AT_GUARANTEED_PACE);
  }

  /** Whether time alone may let a waiting request in. Otherwise a release or a new limit must. */
  boolean waitsOnTime() {
    return waiting > 0 && (guaranteedPace > 0 || limitedSeats < available());
  }

  /** The mean of the seats in use since a job started, and at least its own. */
  double meanSeatsDuring(AdaptiveJob job) {
    double seconds = Math.max(1, updatedAt - job.startedAt) / 1e9;
    return Math.max(job.width(), (service - job.laneServiceAtStart) / seconds);
  }

  void occupy(AdaptiveJob job) {
    job.laneServiceAtStart = service;
    lastStartAt = updatedAt;
    lastStartService = job.expectedService();
    count(job, 1);
    peakSeats = Math.max(peakSeats, seatsInUse());
    workNanos += job.estimate().workNanos();
    if (!job.level.config.exempt()) {
      double work = (double) job.estimate().workNanos() / WorkEstimate.SEAT_NANOS;
      paceAllowance = Math.max(-guaranteedPace / 10, paceAllowance - work);
    }
  }

  void vacate(AdaptiveJob job) {
    count(job, -1);
    if (job.charge != null) {
      charged.remove(job);
      job.chargeFor(job.service(updatedAt));
    }
  }

  /** A request that hangs would otherwise cost its flow nothing until it ends. */
  void chargeOverdue() {
    for (AdaptiveJob job : charged) {
      if (job.service(updatedAt) > job.charged) {
        job.chargeFor(job.service(updatedAt));
      }
    }
  }

  void add(AdaptiveJob job) {
    AdaptiveLevel.Part part = job.level.in(name);
    if (part.waiting.size() == 0) {
      part.served = Math.max(part.served, virtualTime);
      backlogged.add(part);
    }
    part.waiting.add(job);
    waiting++;
  }

  /**
   * The next request of the level that has had least for its shares, among those that may start.
   */
  @Nullable AdaptiveJob next() {
    AdaptiveLevel.Part best = null;
    for (AdaptiveLevel.Part part : backlogged) {
      part.boundLead(virtualTime);
      if ((best == null || part.served < best.served) && part.mayStart(limit)) {
        best = part;
      }
    }
    return best == null ? null : best.waiting.next();
  }

  /** Takes out the request that {@link #next} gave, to start it. */
  void take(AdaptiveJob job) {
    AdaptiveLevel.Part part = job.level.in(name);
    // A level that its aimdLimit held back does not get the time back afterwards.
    virtualTime = Math.max(virtualTime, part.served);
    part.served = virtualTime;
    part.charge(job.expectedService());
    job.charge = part.waiting.take(job);
    job.charged = job.expectedService();
    charged.add(job);
    left(part);
  }

  void remove(AdaptiveJob job) {
    AdaptiveLevel.Part part = job.level.in(name);
    part.waiting.remove(job);
    left(part);
  }

  /** What the lane did since this was last asked. */
  Load takeLoad() {
    AdaptiveJob next = next();
    boolean strangerWaits = next != null && !runningByResource.containsKey(next.owner.resource());
    Load load = new Load(limitedSeats, peakSeats, full, strangerWaits, workNanos);
    peakSeats = seatsInUse();
    full = false;
    workNanos = 0;
    return load;
  }

  private boolean isSpacedFromLastStart(double available) {
    double seconds = Math.min(MAX_SPACING_SECONDS, lastStartService / available);
    return limitedSeats == 0 || (updatedAt - lastStartAt) / 1e9 >= seconds;
  }

  /** Exempt requests use up the lane's seats, but never the floor. */
  private double available() {
    return Math.max(ownPart * floorSeats, limit - exemptSeats);
  }

  private void count(AdaptiveJob job, int sign) {
    if (job.level.config.exempt()) {
      exemptSeats += sign * job.width();
    } else {
      limitedSeats += sign * job.width();
    }
    job.level.in(name).seatsInUse += sign * job.width();
    bytesInFlight += sign * job.estimate().bytes();
    runningByResource.merge(
        job.owner.resource(),
        sign,
        (running, added) -> running + added == 0 ? null : running + added);
  }

  private void left(AdaptiveLevel.Part part) {
    waiting--;
    if (part.waiting.size() == 0) {
      backlogged.remove(part);
    }
  }
}
