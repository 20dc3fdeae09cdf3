package usher.core.queuing.adaptive;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import usher.core.request.Arrival;
import usher.core.request.Fingerprint;
import usher.core.request.RequestInfo;

/**
 * Picks the requests that a cluster cannot wait for: Lease renewals, node heartbeats, reviews, and
 * the watch that follows a list, which would have to list again if it came late. Each credential
 * has an allowance, beyond which such requests queue like any other. Not thread-safe.
 */
final class VitalRequests {
  private static final long SECOND = 1_000_000_000;

  /** Leader election takes one request a second, a kubelet far fewer. */
  private static final long RENEWAL_INTERVAL_NANOS = SECOND / 5;

  /** An aggregated API server reviews on behalf of all of its callers. */
  private static final long REVIEW_INTERVAL_NANOS = SECOND / 25;

  private static final long BURST_NANOS = 4 * SECOND;
  private static final long FOLLOWS_WITHIN_NANOS = 30 * SECOND;

  /** No renewal or review is this large; a node's status with its images may come close. */
  private static final long MAX_BODY_BYTES = 256 << 10;

  private final Cache<Long, Long> allowanceUsedUntil = bounded();
  private final Cache<Long, Long> listedAt = bounded();

  /** Whether this request is vital, using up its part of the allowance if so. */
  boolean take(Arrival arrival, long now) {
    RequestInfo request = arrival.request();
    if (request.isWatch()) {
      Long listed =
          request.query().sendsInitialEvents()
              ? null
              : listedAt.asMap().remove(collection(arrival));
      return listed != null && now - listed < FOLLOWS_WITHIN_NANOS;
    }
    long interval = intervalNanos(request);
    if (interval == 0 || arrival.bodyBytes() > MAX_BODY_BYTES) {
      return false;
    }
    long key = Fingerprint.add(Fingerprint.ofResource(request), arrival.credential());
    Long usedUntil = allowanceUsedUntil.getIfPresent(key);
    long ahead = usedUntil == null ? 0 : Math.max(0, usedUntil - now);
    if (ahead >= BURST_NANOS) {
      return false;
    }
    allowanceUsedUntil.put(key, now + ahead + interval);
    return true;
  }

  /** A whole list earns its sender one prompt watch of the same collection. */
  void listed(Arrival arrival, long now) {
    listedAt.put(collection(arrival), now);
  }

  static boolean isVitalKind(RequestInfo request) {
    return intervalNanos(request) != 0;
  }

  /** The time that one such request takes from the allowance, or 0 if it is not vital. */
  private static long intervalNanos(RequestInfo request) {
    String verb = request.verb();
    boolean changesOne = verb.equals("update") || verb.equals("patch");
    boolean renewal =
        switch (request.apiGroup()) {
          case "coordination.k8s.io" ->
              request.resource().equals("leases")
                  && (changesOne || verb.equals("get") || verb.equals("create"));
          case "" ->
              request.resource().equals("nodes")
                  && request.subresource().equals("status")
                  && changesOne;
          default -> false;
        };
    return renewal ? RENEWAL_INTERVAL_NANOS : request.isReview() ? REVIEW_INTERVAL_NANOS : 0;
  }

  private static long collection(Arrival arrival) {
    RequestInfo request = arrival.request();
    long key = Fingerprint.add(Fingerprint.ofResource(request), arrival.credential());
    return Fingerprint.add(Fingerprint.add(key, request.namespace()), request.name());
  }

  private static Cache<Long, Long> bounded() {
    return Caffeine.newBuilder().maximumSize(50_000).executor(Runnable::run).build();
  }
}
