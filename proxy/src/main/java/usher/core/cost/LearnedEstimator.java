package usher.core.cost;

import static usher.core.cost.WorkEstimate.CORE_SEATS;
import static usher.core.cost.WorkEstimate.COSTLY_NANOS;
import static usher.core.cost.WorkEstimate.SEAT_NANOS;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import usher.core.cost.Measurements.Figures;
import usher.core.cost.WorkEstimate.Basis;
import usher.core.request.Arrival;
import usher.core.request.Fingerprint;
import usher.core.request.RequestInfo;
import usher.core.time.Clock;
import usher.core.watch.WatchTracker;

/**
 * Under {@code seats: auto}: the greater of what a shape's bytes and its measured server time come
 * to, plus a write's events. The constants need only be right within a small factor, since capacity
 * is measured in the same units. Not thread-safe.
 */
public final class LearnedEstimator implements WorkEstimator {
  private static final long MIN_QUIET_NANOS = 30_000_000;
  private static final double NANOS_PER_BYTE = 20;
  private static final double NANOS_PER_EVENT = 20_000;

  /** Less than a list's, since the server encodes an event once for all of its watches. */
  private static final double NANOS_PER_EVENT_BYTE = 5;

  /** A request waits for a core several times on its way through the server; a probe about once. */
  private static final double WAITS_PER_REQUEST = 4;

  private static final double PRESUMED_DELETION_BYTES = 1_000_000;

  /** A far server pauses for a round trip whenever it has sent this much. */
  private static final double WINDOW_BYTES = 1 << 20;

  /** Round trips vary. */
  private static final double ROUND_TRIP_MARGIN = 1.25;

  private static final double PRESUMED_OBJECT_BYTES = 2_000;

  /** Smaller objects cost one seat, and are too many to remember. */
  private static final long LARGE_OBJECT_BYTES = 50_000;

  /** Fewer events than this take less time than a timer would. */
  private static final double MIN_CHARGED_EVENT_NANOS = 200_000;

  /** Events are estimated and not measured, so one request's may not hold a core for longer. */
  private static final double MAX_CHARGED_EVENT_NANOS = 10e9;

  private static final long MAX_AFTER_HANG_UP_NANOS = 2_000_000_000;

  /** The server reads no more of a body, whatever length the client declares. */
  private static final long MAX_BODY_BYTES = 3 << 20;

  private final Measurements shapes = new Measurements();
  private final Measurements objectSizes = new Measurements();

  /** By user, the work of its lists that had not been measured before. */
  private final Measurements firstLists = new Measurements();

  private final BestTimes bestWrites;
  private final WatchTracker watches;
  private final ServerTiming server;
  private Set<String> aggregatedApis = Set.of();

  public LearnedEstimator(Clock clock, WatchTracker watches, ServerTiming server) {
    this.bestWrites = new BestTimes(clock);
    this.watches = watches;
    this.server = server;
  }

  @Override
  public void setAggregatedApis(Set<String> groupVersions) {
    aggregatedApis = groupVersions;
  }

  @Override
  public WorkEstimate estimate(Arrival arrival, int maxSeats) {
    RequestInfo request = arrival.request();
    if (isAggregated(request)) {
      Figures figures = shapes.find(Shape.exact(request));
      return waiting(
          figures == null ? 0 : figures.bytes(), figures == null ? 0 : figures.nanos(), 0);
    } else if (request.isList() || request.isWatch()) {
      return estimateCollection(arrival);
    } else if (request.verb().equals("deletecollection")) {
      Figures known = shapes.find(Shape.collection(request));
      double bytes = Math.max(PRESUMED_DELETION_BYTES, known == null ? 0 : known.bytes());
      return working(bytes, 0, deletionEventNanos(request, bytes), Basis.PRESUMED);
    } else if (request.isWrite()) {
      return estimateWrite(arrival);
    }
    Figures figures = shapes.find(Shape.single(request));
    return figures == null ? WorkEstimate.SMALLEST : working(figures.bytes(), 0, 0, Basis.MEASURED);
  }

  /** The least work that a response of this size has been. */
  public static long workOfBytes(long bytes) {
    return (long) (bytes * NANOS_PER_BYTE);
  }

  @Override
  public int interestedWatches(Arrival arrival) {
    RequestInfo request = arrival.request();
    if (!request.isWrite() || request.storesNothing()) {
      return 0;
    }
    if (request.verb().equals("deletecollection")) {
      return watches.ofCollection(request) + watches.ofSingleObjects(request);
    }
    return watches.wokenBy(
        request, request.name().isEmpty() ? arrival.createName() : request.name());
  }

  @Override
  public long additionalLatencyNanos(Arrival arrival, WorkEstimate estimate, Observation seen) {
    RequestInfo request = arrival.request();
    if (seen.status() == 0) {
      // The server does not stop at once for a client that hangs up, so neither does the charge.
      long remaining = estimate.costly() ? estimate.workNanos() - seen.nanos() : 0;
      return Math.max(0, Math.min(MAX_AFTER_HANG_UP_NANOS, remaining));
    }
    if (!seen.succeeded() || !request.isWrite() || estimate.basis() == Basis.SLOW) {
      return 0;
    }
    double nanos =
        request.verb().equals("deletecollection")
            ? deletionEventNanos(request, (double) (seen.whole() ? seen.bytes() : estimate.bytes()))
            : eventNanos(
                interestedWatches(arrival), (double) Math.max(seen.bytes(), bodyBytes(arrival)));
    return (long) (nanos * CORE_SEATS / Math.max(estimate.width(), seatsFor(nanos)));
  }

  @Override
  public List<String> reasons(Arrival arrival, WorkEstimate estimate) {
    return EstimateReasons.ofLearned(arrival.request(), estimate, interestedWatches(arrival));
  }

  @Override
  public boolean needsCreateName(RequestInfo request) {
    return request.verb().equals("create")
        && request.name().isEmpty()
        && watches.hasNamedWatches(request);
  }

  @Override
  public long unloadedNanos(WorkEstimate estimate) {
    return estimate.workNanos() + server.roundTripNanos();
  }

  @Override
  public long quietNanos() {
    return MIN_QUIET_NANOS + 2 * server.delayNanos();
  }

  @Override
  public long learn(Arrival arrival, Observation seen) {
    RequestInfo request = arrival.request();
    double bytes = (double) seen.bytes();
    double onTheWire =
        ROUND_TRIP_MARGIN * server.roundTripNanos() * (1 + Math.floor(bytes / WINDOW_BYTES));
    double atMost = Math.max(0, seen.nanos() - onTheWire);
    double atLeast =
        seen.heldBack() ? 0 : Math.max(0, atMost - WAITS_PER_REQUEST * server.delayNanos());
    double nanos = 0;
    if (isAggregated(request)) {
      if (seen.succeeded() && seen.whole()) {
        Figures figures = shapes.open(Shape.exact(request), bytes, atMost);
        figures.followBytes(bytes);
        figures.averageNanos(atMost);
      }
    } else if (request.isList() || request.isWatch()) {
      nanos = learnCollection(arrival, seen, atLeast, atMost);
    } else if (!seen.succeeded() || !seen.whole()) {
      nanos = atLeast;
    } else if (request.verb().equals("deletecollection")) {
      shapes.open(Shape.collection(request), 0, 0).keepWorst(bytes, 0);
      nanos = atLeast;
    } else if (request.isWrite()) {
      shapes.open(Shape.write(request), bytes, 0).averageBytes(bytes);
      if (request.subresource().isEmpty() && !request.verb().equals("delete")) {
        objectSizes.open(Fingerprint.ofResource(request), bytes, 0).averageBytes(bytes);
      }
      // Delay may excuse a write that has been quick. A slow one may itself be the delay's cause.
      boolean wasSlow = bestWrites.of(writer(arrival)) >= COSTLY_NANOS;
      nanos =
          bestWrites.including(writer(arrival), wasSlow ? atMost : Math.max(atLeast, atMost / 8));
    } else if (seen.bytes() >= LARGE_OBJECT_BYTES || shapes.find(Shape.single(request)) != null) {
      shapes.open(Shape.single(request), bytes, 0).followBytes(bytes);
    }
    return (long) Math.max(SEAT_NANOS, Math.max(nanos, bytes * NANOS_PER_BYTE));
  }

  /** Without the right to read APIServices, usher still knows the metrics APIs. */
  private boolean isAggregated(RequestInfo request) {
    return request.apiGroup().endsWith("metrics.k8s.io")
        || (!aggregatedApis.isEmpty()
            && aggregatedApis.contains(request.apiGroup() + "/" + request.apiVersion()));
  }

  /** A write's time is never taken for work: it may all be spent in a webhook. */
  private WorkEstimate estimateWrite(Arrival arrival) {
    Figures figures = shapes.find(Shape.write(arrival.request()));
    double responseBytes = figures == null ? 0 : figures.bytes();
    double bytes = Math.max((double) bodyBytes(arrival), responseBytes);
    double events = eventNanos(interestedWatches(arrival), bytes);
    double best = bestWrites.of(writer(arrival));
    WorkEstimate estimate =
        best >= Math.max(COSTLY_NANOS, bytes * NANOS_PER_BYTE + events)
            ? waiting(bytes, best, events)
            : working(bytes, 0, events, figures == null ? Basis.PRESUMED : Basis.MEASURED);
    // A declared length may never be sent, so it is not counted among the bytes in flight.
    return new WorkEstimate(
        estimate.initialSeats(),
        estimate.finalSeats(),
        estimate.additionalLatencyNanos(),
        estimate.workNanos(),
        (long) responseBytes,
        estimate.basis());
  }

  private static long writer(Arrival arrival) {
    return Fingerprint.add(Shape.write(arrival.request()), arrival.user().name());
  }

  private WorkEstimate estimateCollection(Arrival arrival) {
    RequestInfo request = arrival.request();
    Figures figures = measured(arrival);
    if (figures != null) {
      return working(figures.bytes(), figures.nanos(), 0, Basis.MEASURED);
    }
    if (!isSmallByNature(request)) {
      return presume(arrival);
    }
    Figures otherNames = mayScanForName(request) ? shapes.find(Shape.byName(request)) : null;
    return otherNames == null
        ? WorkEstimate.SMALLEST
        : working(0, otherNames.nanos(), 0, Basis.PRESUMED);
  }

  private @Nullable Figures measured(Arrival arrival) {
    RequestInfo request = arrival.request();
    return shapes.find(
        arrival.accept().isEmpty()
            ? Shape.exact(request)
            : Shape.encoded(request, arrival.accept()));
  }

  /** Costly only if its nearest known relative is, or its sender's last new lists were. */
  private WorkEstimate presume(Arrival arrival) {
    Figures relative = shapes.find(Shape.family(arrival.request()));
    relative = relative != null ? relative : shapes.find(Shape.collection(arrival.request()));
    Figures own = firstLists.find(lister(arrival));
    double bytes = relative == null ? 0 : relative.bytes();
    double nanos = Math.max(relative == null ? 0 : relative.nanos(), own == null ? 0 : own.nanos());
    WorkEstimate presumed = working(bytes, nanos, 0, Basis.PRESUMED);
    return presumed.costly()
        ? presumed
        : new WorkEstimate(1, 0, 0, presumed.workNanos(), presumed.bytes(), Basis.UNMEASURED);
  }

  private static long lister(Arrival arrival) {
    return Fingerprint.add(Fingerprint.START, arrival.user().name());
  }

  /** Returns the server's time that it is held to have used. */
  private double learnCollection(Arrival arrival, Observation seen, double atLeast, double atMost) {
    RequestInfo request = arrival.request();
    double bytes = (double) seen.bytes();
    Figures known = measured(arrival);
    // A crowd is also the cause of the delay, so only one of the two is allowed for.
    double alone = server.crowding() > 2 ? atMost / server.crowding() : atLeast;
    double nanos = known == null ? alone : Math.min(atMost, Math.max(atLeast, known.nanos()));
    if (known == null && !isSmallByNature(request)) {
      // Hanging up before the answer is no way to stay unmeasured.
      nanos = seen.status() == 0 ? Math.max(nanos, 2.0 * COSTLY_NANOS) : nanos;
      firstLists.open(lister(arrival), 0, 0).averageNanos(Math.max(nanos, bytes * NANOS_PER_BYTE));
    }
    if (!seen.succeeded()) {
      return nanos;
    }
    if (mayScanForName(request) && seen.whole()) {
      shapes.open(Shape.byName(request), 0, atLeast).boundNanos(atLeast, atMost);
    }
    double firstNanos = isSmallByNature(request) && !mayScanForName(request) ? 0 : nanos;
    for (long shape : new long[] {Shape.exact(request), Shape.encoded(request, arrival.accept())}) {
      Figures figures = shapes.find(shape);
      if (figures == null && seen.whole()) {
        shapes.open(shape, bytes, firstNanos);
      } else if (figures != null && seen.whole()) {
        figures.followBytes(bytes);
        figures.boundNanos(atLeast, atMost);
      } else if (figures != null && bytes > figures.bytes()) {
        figures.followBytes(bytes);
      }
    }
    if (!isSmallByNature(request)) {
      shapes.open(Shape.family(request), 0, 0).keepWorst(bytes, Math.min(atLeast, nanos));
      shapes.open(Shape.collection(request), 0, 0).keepWorst(bytes, Math.min(atLeast, nanos));
    }
    return nanos;
  }

  /** One object, or a watch that begins where an earlier one ended. */
  private static boolean isSmallByNature(RequestInfo request) {
    boolean oneObject = !request.name().isEmpty();
    return oneObject || (request.isWatch() && !request.query().sendsInitialEvents());
  }

  /** With no namespace, a name finds a Node at once but a Pod only among all Pods. */
  private static boolean mayScanForName(RequestInfo request) {
    return !request.name().isEmpty() && request.namespace().isEmpty();
  }

  /** Each object is an event for the collection's watches, and for its own. */
  private double deletionEventNanos(RequestInfo request, double collectionBytes) {
    Figures known = objectSizes.find(Fingerprint.ofResource(request));
    double objectBytes = known == null ? PRESUMED_OBJECT_BYTES : Math.max(1, known.bytes());
    double objects = Math.ceil(collectionBytes / objectBytes);
    return eventNanos(
        objects * watches.ofCollection(request) + watches.ofSingleObjects(request), objectBytes);
  }

  private static double eventNanos(double events, double bytesEach) {
    double nanos = events * (NANOS_PER_EVENT + bytesEach * NANOS_PER_EVENT_BYTE);
    return nanos < MIN_CHARGED_EVENT_NANOS ? 0 : Math.min(nanos, MAX_CHARGED_EVENT_NANOS);
  }

  /** For a request whose time at the server is work. On the wire it takes no core. */
  private WorkEstimate working(double bytes, double serverNanos, double eventNanos, Basis basis) {
    double work = Math.max(SEAT_NANOS, Math.max(bytes * NANOS_PER_BYTE, serverNanos));
    int initialSeats =
        meanSeats(work, work + server.roundTripNanos() * (1 + Math.floor(bytes / WINDOW_BYTES)));
    int finalSeats = seatsFor(eventNanos);
    long additional = (long) (eventNanos * CORE_SEATS / Math.max(initialSeats, finalSeats));
    return new WorkEstimate(
        initialSeats, finalSeats, additional, (long) (work + eventNanos), (long) bytes, basis);
  }

  /** For a request that mostly waits. Its work, events included, is spread over all of its time. */
  private WorkEstimate waiting(double bytes, double nanos, double eventNanos) {
    double work = Math.max(SEAT_NANOS, bytes * NANOS_PER_BYTE) + eventNanos;
    int seats = meanSeats(work, Math.max(work, nanos) + (double) server.roundTripNanos());
    return new WorkEstimate(seats, 0, 0, (long) work, (long) bytes, Basis.SLOW);
  }

  private static int meanSeats(double workNanos, double inFlightNanos) {
    return (int) Math.max(1, Math.round(seatsFor(workNanos) * workNanos / inFlightNanos));
  }

  private static long bodyBytes(Arrival arrival) {
    return Math.min(arrival.bodyBytes(), MAX_BODY_BYTES);
  }

  private static int seatsFor(double workNanos) {
    return (int) Math.min(CORE_SEATS, Math.ceil(workNanos / SEAT_NANOS));
  }
}
