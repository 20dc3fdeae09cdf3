package usher.core.cost;

import java.util.List;
import java.util.OptionalLong;
import usher.core.request.Arrival;
import usher.core.request.RequestInfo;
import usher.core.watch.WatchTracker;

/** Under a number of seats: writes as the server estimates them, lists by measured size. */
public final class FixedEstimator implements WorkEstimator {
  private static final long QUIET_NANOS = 100_000_000;
  private static final int WATCHES_PER_SEAT = 10;
  private static final long NANOS_PER_EVENT = 5_000_000;
  private static final int MAX_WRITE = 10;
  private static final int MAX_LIST = 100;
  private static final double BYTES_PER_SEAT = 100_000;

  private final Measurements sizes = new Measurements();

  private final WatchTracker watches;

  public FixedEstimator(WatchTracker watches) {
    this.watches = watches;
  }

  @Override
  public WorkEstimate estimate(Arrival arrival, int maxSeats) {
    return estimate(arrival.request(), interestedWatches(arrival), maxSeats);
  }

  @Override
  public List<String> reasons(Arrival arrival, WorkEstimate estimate) {
    Measurements.Figures figures = sizes.find(Shape.exact(arrival.request()));
    OptionalLong bytes =
        figures == null ? OptionalLong.empty() : OptionalLong.of((long) figures.bytes());
    return EstimateReasons.ofFixed(arrival.request(), estimate, interestedWatches(arrival), bytes);
  }

  @Override
  public int interestedWatches(Arrival arrival) {
    return watches.interestedIn(arrival.request());
  }

  @Override
  public boolean needsCreateName(RequestInfo request) {
    return false;
  }

  @Override
  public long additionalLatencyNanos(Arrival arrival, WorkEstimate estimate, Observation seen) {
    return estimate.additionalLatencyNanos();
  }

  @Override
  public long unloadedNanos(WorkEstimate estimate) {
    return 0;
  }

  @Override
  public long quietNanos() {
    return QUIET_NANOS;
  }

  WorkEstimate estimate(RequestInfo request, int interestedWatches, int maxSeats) {
    if (sendsCollection(request)) {
      return new WorkEstimate(collectionSeats(request, cap(maxSeats, MAX_LIST)), 0, 0);
    }
    boolean charged =
        request.isWrite() && !request.verb().equals("deletecollection") && !request.storesNothing();
    if (!charged || interestedWatches < WATCHES_PER_SEAT) {
      return WorkEstimate.ONE_SEAT;
    }
    long uncapped = (interestedWatches + WATCHES_PER_SEAT - 1L) / WATCHES_PER_SEAT;
    int finalSeats = (int) Math.min(uncapped, cap(maxSeats, MAX_WRITE));
    return new WorkEstimate(1, finalSeats, uncapped * NANOS_PER_EVENT / finalSeats);
  }

  @Override
  public long learn(Arrival arrival, Observation seen) {
    RequestInfo request = arrival.request();
    if (sendsCollection(request) && seen.succeeded() && seen.whole()) {
      sizes
          .open(Shape.exact(request), (double) seen.bytes(), 0)
          .averageBytes((double) seen.bytes());
    }
    return 0;
  }

  private int collectionSeats(RequestInfo request, int cap) {
    Measurements.Figures figures = sizes.find(Shape.exact(request));
    if (figures == null) {
      return request.name().isEmpty() ? cap : 1;
    }
    return (int) Math.max(1, Math.min(cap, Math.ceil(figures.bytes() / BYTES_PER_SEAT)));
  }

  static boolean sendsCollection(RequestInfo request) {
    return request.isList() || (request.isWatch() && request.query().sendsInitialEvents());
  }

  private static int cap(int maxSeats, int widest) {
    return maxSeats == 0 ? widest : Math.min(maxSeats, widest);
  }
}
