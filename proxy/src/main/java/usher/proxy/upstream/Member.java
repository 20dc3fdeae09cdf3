package usher.proxy.upstream;

import usher.core.placement.EndpointLoad;

/** One server's standing with the balancer, whose lock guards all that is not volatile. */
final class Member {
  final Backend backend;
  final OwnClient client;
  final Readiness readiness;
  final EndpointLoad endpoint;
  final SlowStart slowStart = new SlowStart();
  String zone = "";
  double weight;
  boolean wasUp;
  long returnedAt;

  /** False once it has been taken off the list, and is being drained. */
  volatile boolean listed = true;

  /** Whether its flow control has answered 429 since the last step. */
  volatile boolean refused;

  Member(Backend backend, boolean presumedReady) {
    this.backend = backend;
    this.client = new OwnClient(backend.upstream, this);
    this.readiness = new Readiness(client, backend.upstream.clock, presumedReady);
    this.endpoint = new EndpointLoad(backend.toString());
    this.wasUp = presumedReady;
    this.returnedAt = backend.upstream.clock.getAsLong();
  }

  boolean isUp() {
    return listed && backend.health.isAvailable() && readiness.isReady();
  }

  ServerStatus status(boolean checked) {
    return new ServerStatus(
        endpoint.name(),
        zone,
        state(checked),
        endpoint.version(),
        weight,
        endpoint.watches(),
        endpoint.requests());
  }

  String state(boolean checked) {
    if (!listed) {
      return ServerStatus.DRAINING;
    } else if (!backend.health.isAvailable()) {
      return "unreachable";
    } else if (checked && !readiness.isReady()) {
      return "unready";
    }
    return checked && slowStart.level() < 1 ? "warming" : "ready";
  }
}
