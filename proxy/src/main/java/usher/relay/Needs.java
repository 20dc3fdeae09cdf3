package usher.relay;

import usher.admission.Charge;
import usher.placement.Need;
import usher.request.Fingerprint;
import usher.request.RequestInfo;

/** Describes an admitted request to placement. */
final class Needs {
  private static final int LONGEST_VERSION = 18;

  private Needs() {}

  static Need of(RequestInfo request, Charge charge, String credential, String address) {
    if (!request.isWatch() && !request.isList()) {
      return request.resource().equals("leases") ? Need.LEASE : Need.QUICK;
    }
    long trail = Fingerprint.add(Fingerprint.ofResource(request), request.namespace());
    trail = Fingerprint.add(Fingerprint.add(trail, credential), address);
    if (request.isWatch()) {
      String resource = request.resource() + "." + request.apiGroup();
      return new Need(Need.Kind.WATCH, resource, trail, false, resumesFrom(request));
    }
    Need.Kind kind = charge.isCostly() ? Need.Kind.COSTLY_LIST : Need.Kind.LIST;
    return new Need(kind, "", trail, !request.query().get("continue").isEmpty(), 0);
  }

  private static long resumesFrom(RequestInfo watch) {
    String version = watch.query().get("resourceVersion");
    boolean resumes =
        !watch.query().sendsInitialEvents()
            && !version.isEmpty()
            && version.length() <= LONGEST_VERSION
            && version.chars().allMatch(c -> c >= '0' && c <= '9');
    return resumes ? Long.parseLong(version) : 0;
  }
}
