package usher.core.cost;

import static usher.core.cost.WorkEstimate.CORE_SEATS;
import static usher.core.cost.WorkEstimate.SEAT_NANOS;

import java.util.List;
import java.util.function.LongSupplier;
import usher.core.cost.Measurements.Figures;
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

  /** The rest of a write's time goes to waiting for etcd and webhooks. */
  private static final double BUSY_PART_OF_WRITE = 0.2;

  /** A request waits for a core several times on its way through the server; a probe about once. */
  private static final double WAITS_PER_REQUEST = 4;

  private static final double PRESUMED_COLLECTION_BYTES = 1_000_000;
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
  private final BestTimes bestWrites;
  private final WatchTracker watches;
  private final LongSupplier roundTripNanos;
  private final LongSupplier delayNanos;

  /** The suppliers give the server's round trip when idle, and its present delay beyond that. */
  public LearnedEstimator(
      Clock clock, WatchTracker watches, LongSupplier roundTripNanos, LongSupplier delayNanos) {
    this.bestWrites = new BestTimes(clock);
    this.watches = watches;
    this.roundTripNanos = roundTripNanos;
    this.delayNanos = delayNanos;
  }

  @Override
  public WorkEstimate estimate(Arrival arrival, int maxSeats) {
    RequestInfo request = arrival.request();
    if (request.isList() || request.isWatch()) {
      return estimateCollection(arrival);
    }
    if (request.verb().equals("deletecollection")) {
      double bytes = presume(request).bytes();
      return estimateOf(bytes, 0, 1, deletionEventNanos(request, bytes), false);
    }
    if (request.isWrite()) {
      Figures figures = shapes.find(Shape.write(request));
      double responseBytes = figures == null ? 0 : figures.bytes();
      double bytes = Math.max((double) bodyBytes(arrival), responseBytes);
      double nanos = figures == null ? 0 : figures.nanos();
      WorkEstimate estimate =
          estimateOf(
              bytes,
              nanos,
              BUSY_PART_OF_WRITE,
              eventNanos(interestedWatches(arrival), bytes),
              figures != null);
      // A declared length may never be sent, so it is not counted among the bytes in flight.
      return new WorkEstimate(
          estimate.initialSeats(),
          estimate.finalSeats(),
          estimate.additionalLatencyNanos(),
          estimate.workNanos(),
          (long) responseBytes,
          estimate.measured());
    }
    Figures figures = shapes.find(Shape.single(request));
    return figures == null ? WorkEstimate.SMALLEST : estimateOf(figures.bytes(), 0, 1, 0, true);
  }

  /** The same for lists or watches that take about as long for a response of the same size. */
  public static long kindOf(Arrival arrival) {
    return Fingerprint.add(Shape.family(arrival.request()), arrival.accept());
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
    if (!seen.succeeded() || !request.isWrite()) {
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
    return estimate.workNanos() + roundTripNanos.getAsLong();
  }

  @Override
  public long quietNanos() {
    return MIN_QUIET_NANOS + 2 * delayNanos.getAsLong();
  }

  @Override
  public void learn(Arrival arrival, Observation seen) {
    RequestInfo request = arrival.request();
    if (!seen.succeeded()) {
      return;
    }
    double bytes = (double) seen.bytes();
    double atMost = (double) Math.max(0, seen.nanos() - roundTripNanos.getAsLong());
    double atLeast =
        seen.heldBack()
            ? 0
            : Math.max(0, atMost - WAITS_PER_REQUEST * (double) delayNanos.getAsLong());
    if (request.isList() || request.isWatch()) {
      learnCollection(arrival, seen, atLeast, atMost);
    } else if (!seen.whole()) {
      return;
    } else if (request.verb().equals("deletecollection")) {
      shapes.open(Shape.collection(request), 0, 0).keepWorst(bytes, 0);
    } else if (request.isWrite()) {
      Figures figures = shapes.open(Shape.write(request), bytes, 0);
      figures.averageBytes(bytes);
      // A slow etcd slows every write, so only time that the delay cannot explain counts. Probes
      // miss the server's own queues, but a wait there shows against the program's best time.
      long kind = Fingerprint.add(arrival.program(), request.subresource());
      figures.averageNanos(Math.min(atLeast, bestWrites.including(kind, atMost)));
      if (request.subresource().isEmpty() && !request.verb().equals("delete")) {
        objectSizes.open(Fingerprint.ofResource(request), bytes, 0).averageBytes(bytes);
      }
    } else if (seen.bytes() >= LARGE_OBJECT_BYTES || shapes.find(Shape.single(request)) != null) {
      shapes.open(Shape.single(request), bytes, 0).followBytes(bytes);
    }
  }

  private WorkEstimate estimateCollection(Arrival arrival) {
    RequestInfo request = arrival.request();
    Figures figures =
        shapes.find(
            arrival.accept().isEmpty()
                ? Shape.exact(request)
                : Shape.encoded(request, arrival.accept()));
    if (figures != null) {
      return estimateOf(figures.bytes(), figures.nanos(), 1, 0, true);
    }
    if (!isSmallByNature(request)) {
      return presume(request);
    }
    Figures otherNames = mayScanForName(request) ? shapes.find(Shape.byName(request)) : null;
    return otherNames == null
        ? WorkEstimate.SMALLEST
        : estimateOf(0, otherNames.nanos(), 1, 0, false);
  }

  /** Costly whatever its relatives cost, and as costly as the nearest of them that is known. */
  private WorkEstimate presume(RequestInfo request) {
    Figures relative = shapes.find(Shape.family(request));
    relative = relative != null ? relative : shapes.find(Shape.collection(request));
    double bytes = Math.max(PRESUMED_COLLECTION_BYTES, relative == null ? 0 : relative.bytes());
    return estimateOf(bytes, relative == null ? 0 : relative.nanos(), 1, 0, false);
  }

  private void learnCollection(Arrival arrival, Observation seen, double atLeast, double atMost) {
    RequestInfo request = arrival.request();
    double bytes = (double) seen.bytes();
    // With one sample, time lost to load cannot be told from work: doubt counts against a scan.
    double firstNanos = isSmallByNature(request) || seen.heldBack() ? 0 : atMost;
    if (mayScanForName(request) && seen.whole()) {
      firstNanos = atLeast;
      shapes.open(Shape.byName(request), 0, atLeast).boundNanos(atLeast, atMost);
    }
    for (long shape : new long[] {Shape.exact(request), Shape.encoded(request, arrival.accept())}) {
      Figures figures = seen.whole() ? shapes.open(shape, bytes, firstNanos) : shapes.find(shape);
      if (figures != null && seen.whole()) {
        figures.followBytes(bytes);
        figures.boundNanos(atLeast, atMost);
      } else if (figures != null && bytes > figures.bytes()) {
        figures.followBytes(bytes);
      }
    }
    if (!isSmallByNature(request)) {
      shapes.open(Shape.family(request), 0, 0).keepWorst(bytes, atLeast);
      shapes.open(Shape.collection(request), 0, 0).keepWorst(bytes, atLeast);
    }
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

  private WorkEstimate estimateOf(
      double bytes, double serverNanos, double busyPart, double eventNanos, boolean measured) {
    double work = Math.max(SEAT_NANOS, Math.max(bytes * NANOS_PER_BYTE, serverNanos * busyPart));
    // A request that is mostly on the wire, or waiting for a webhook, takes only part of a core.
    double inFlight = Math.max(work, serverNanos) + (double) roundTripNanos.getAsLong();
    int initialSeats = (int) Math.max(1, Math.round(seatsFor(work) * work / inFlight));
    int finalSeats = seatsFor(eventNanos);
    long additional = (long) (eventNanos * CORE_SEATS / Math.max(initialSeats, finalSeats));
    return new WorkEstimate(
        initialSeats, finalSeats, additional, (long) (work + eventNanos), (long) bytes, measured);
  }

  private static long bodyBytes(Arrival arrival) {
    return Math.min(arrival.bodyBytes(), MAX_BODY_BYTES);
  }

  private static int seatsFor(double workNanos) {
    return (int) Math.min(CORE_SEATS, Math.ceil(workNanos / SEAT_NANOS));
  }
}
