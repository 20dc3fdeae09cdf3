package usher.core.queuing.adaptive;

import java.util.Locale;
import usher.core.cost.WorkEstimate;
import usher.core.request.RequestInfo;

/** Requests wait only for those in their own lane. */
public enum LaneName {
  /** Lease renewals, heartbeats and reviews, within each credential's allowance. */
  VITAL,
  CHEAP,
  /** Requests that take long with little known work, as behind a webhook. */
  SLOW,
  /** Lists that have never been seen, and that nothing suggests are large. */
  UNMEASURED,
  COSTLY;

  /** The lane of such a request from a caller that is within its allowance. */
  public static LaneName of(RequestInfo request, WorkEstimate estimate) {
    return of(VitalRequests.isVitalKind(request), estimate);
  }

  static LaneName of(boolean vital, WorkEstimate estimate) {
    if (vital || estimate.costly()) {
      return vital ? VITAL : COSTLY;
    }
    return switch (estimate.basis()) {
      case UNMEASURED -> UNMEASURED;
      case SLOW -> SLOW;
      case MEASURED, PRESUMED -> CHEAP;
    };
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
