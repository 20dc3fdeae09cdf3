package usher.core.override;

import usher.core.request.Arrival;
import usher.core.request.RequestInfo;
import usher.core.request.User;

/**
 * A request as rules see it.
 *
 * @param product the user agent up to its first slash
 */
public record RuleInput(RequestInfo request, User user, String product) {
  private static final String[] HEALTH_PATHS = {"/healthz", "/livez", "/readyz"};

  public static RuleInput of(RequestInfo request, User user, String userAgent) {

    return new RuleInput(request, user, Arrival.product(userAgent));
  }

  boolean isPaged() {
    return request.isList() && request.query().pageSize() > 0;
  }

  /** Probes must pass, and so must the requests that would take a rule away. */
  boolean isBeyondRules() {
    if (request.resourceRequest()) {
      return request.apiGroup().equals(Rule.API_GROUP) && request.resource().equals("overrides");
    }
    String path = request.path();
    for (String health : HEALTH_PATHS) {
      if (path.startsWith(health)
          && (path.length() == health.length() || path.charAt(health.length()) == '/')) {
        return true;
      }
    }
    return false;
  }

  /** A Lease renewal, with the read or create that leader election puts first, or node status. */
  boolean isHeartbeat() {
    return switch (request.apiGroup()) {
      case "coordination.k8s.io" ->
          request.resource().equals("leases")
              && switch (request.verb()) {
                case "get", "create", "update", "patch" -> true;
                default -> false;
              };
      case "" -> request.resource().equals("nodes") && request.subresource().equals("status");
      default -> false;
    };
  }
}
