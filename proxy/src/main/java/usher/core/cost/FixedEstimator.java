package usher.core.cost;

import java.util.OptionalLong;
import usher.core.request.RequestInfo;

/** Prices under a number of seats: writes as the server charges them, lists by measured size. */
public final class FixedEstimator {
  private static final int WATCHES_PER_SEAT = 10;
  private static final long NANOS_PER_EVENT = 5_000_000;
  private static final int MAX_WRITE = 10;
  private static final int MAX_LIST = 100;
  private static final double BYTES_PER_SEAT = 100_000;

  private final Measurements sizes = new Measurements();

  /** Prices a request at a level whose own cap is {@code maxSeats}, or 0 if it has none. */
  public Cost price(RequestInfo request, int interestedWatches, int maxSeats) {
    if (sendsCollection(request)) {
      return new Cost(collectionSeats(request, cap(maxSeats, MAX_LIST)), 0, 0);
    }
    boolean charged =
        request.isWrite() && !request.verb().equals("deletecollection") && !request.storesNothing();
    if (!charged || interestedWatches < WATCHES_PER_SEAT) {
      return Cost.ONE_SEAT;
    }
    long uncapped = (interestedWatches + WATCHES_PER_SEAT - 1L) / WATCHES_PER_SEAT;
    int finalSeats = (int) Math.min(uncapped, cap(maxSeats, MAX_WRITE));
    return new Cost(1, finalSeats, uncapped * NANOS_PER_EVENT / finalSeats);
  }

  public void learn(RequestInfo request, Observation seen) {
    if (sendsCollection(request) && seen.succeeded() && seen.whole()) {
      sizes
          .open(Shape.exact(request), (double) seen.bytes(), 0)
          .averageBytes((double) seen.bytes());
    }
  }

  /** The average size of this query's responses, if any has been seen. */
  public OptionalLong measuredBytes(RequestInfo request) {
    Measurements.Figures figures = sizes.find(Shape.exact(request));
    return figures == null ? OptionalLong.empty() : OptionalLong.of((long) figures.bytes());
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
