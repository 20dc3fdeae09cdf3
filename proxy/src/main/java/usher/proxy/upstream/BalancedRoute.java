package usher.proxy.upstream;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import usher.core.placement.EndpointLoad;
import usher.core.placement.PlacementHint;

/** A route that placement chooses, and that counts in the server's load. */
final class BalancedRoute implements Route {
  private final Balancer balancer;
  private final PlacementHint hint;
  private final VersionPin pin;
  private @Nullable Endpoint endpoint;
  private List<EndpointLoad> failed = List.of();
  private boolean counted;
  private int returnsWhenHeard = -1;

  BalancedRoute(Balancer balancer, PlacementHint hint, VersionPin pin) {
    this.balancer = balancer;
    this.hint = hint;
    this.pin = pin;
  }

  @Override
  public @Nullable Pools choose() {
    release();
    // A lone server's watches are counted, since others may be listed while they are open.
    endpoint = hint.kind() == PlacementHint.Kind.WATCH ? null : balancer.only();
    if (endpoint == null) {
      endpoint = balancer.place(hint, pin.version, failed);
      counted = endpoint != null;
    }
    if (endpoint == null) {
      return null;
    }
    pin.version = endpoint.readiness.version();
    return endpoint.pools;
  }

  @Override
  public boolean tryElsewhere(boolean sameVersion) {
    if (endpoint == null || endpoint.equals(balancer.only())) {
      return false;
    }
    List<EndpointLoad> tried = new ArrayList<>(failed);
    tried.add(endpoint.load);
    boolean allowed = balancer.takeRetry(tried, sameVersion ? pin.version : "");
    failed = allowed ? tried : failed;
    return allowed;
  }

  @Override
  public void refused() {
    Objects.requireNonNull(endpoint).refused = true;
  }

  @Override
  public void heard() {
    returnsWhenHeard = balancer.returns();
  }

  /**
   * A drained server keeps no watch. Otherwise only one that has heard since the last return goes.
   */
  @Override
  public boolean shouldLeave(boolean resumable) {
    return counted
        && balancer.takeRebalance(
            Objects.requireNonNull(endpoint),
            hint.resource(),
            resumable && returnsWhenHeard == balancer.returns());
  }

  @Override
  public void release() {
    if (counted) {
      counted = false;
      balancer.release(Objects.requireNonNull(endpoint), hint);
    }
  }
}
