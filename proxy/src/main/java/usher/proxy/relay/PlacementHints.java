package usher.proxy.relay;

import usher.core.cost.WorkEstimate;
import usher.core.placement.PlacementHint;
import usher.core.request.Fingerprint;
import usher.core.request.RequestInfo;

/** Describes an admitted request to placement. */
final class PlacementHints {
  private static final int MAX_VERSION = 18;

  private PlacementHints() {}

  static PlacementHint of(
      RequestInfo request, WorkEstimate estimate, String credential, String address) {
    if (!request.isWatch() && !request.isList()) {
      return request.resource().equals("leases") ? PlacementHint.LEASE : PlacementHint.QUICK;
    }
    long affinityKey = Fingerprint.add(Fingerprint.ofResource(request), request.namespace());
    affinityKey = Fingerprint.add(Fingerprint.add(affinityKey, credential), address);
    if (request.isWatch()) {
      String resource = request.resource() + "." + request.apiGroup();
      return new PlacementHint(
          PlacementHint.Kind.WATCH, resource, affinityKey, false, resumesFrom(request));
    }
    PlacementHint.Kind kind =
        estimate.costly() ? PlacementHint.Kind.COSTLY_LIST : PlacementHint.Kind.LIST;
    return new PlacementHint(kind, "", affinityKey, !request.query().get("continue").isEmpty(), 0);
  }

  private static long resumesFrom(RequestInfo watch) {
    String version = watch.query().get("resourceVersion");
    boolean resumes =
        !watch.query().sendsInitialEvents()
            && !version.isEmpty()
            && version.length() <= MAX_VERSION
            && version.chars().allMatch(c -> c >= '0' && c <= '9');
    return resumes ? Long.parseLong(version) : 0;
  }
}
