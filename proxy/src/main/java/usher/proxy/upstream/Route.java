package usher.proxy.upstream;

import io.netty.channel.EventLoop;
import io.netty.handler.codec.http2.Http2Headers;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import usher.core.placement.EndpointLoad;
import usher.core.placement.PlacementHint;
import usher.proxy.identity.Presentation;

/** One request's way to a server, and on to the next if that fails. Owned by its event loop. */
public final class Route {
  private final Balancer balancer;
  private final PlacementHint hint;
  private final VersionPin pin;
  private @Nullable Member fixed;
  private @Nullable Member member;
  private List<EndpointLoad> failed = List.of();
  private boolean counted;
  private int returnsWhenHeard = -1;

  Route(Balancer balancer, PlacementHint hint, VersionPin pin) {
    this.balancer = balancer;
    this.hint = hint;
    this.pin = pin;
  }

  /** To that server and no other. */
  Route fixedAt(@Nullable Member server) {
    fixed = server;
    return this;
  }

  /** Chooses a server, and asks it for a stream. */
  public void open(
      EventLoop loop, TrafficClass lane, Presentation presentation, StreamRequest request) {
    release();
    // A lone server's watches are counted, since others may be listed while they are open.
    member = fixed != null || hint.kind() == PlacementHint.Kind.WATCH ? fixed : balancer.only();
    if (member == null) {
      member = balancer.place(hint, pin.version, failed);
      counted = member != null;
    }
    if (member == null) {
      request.onUnreachable(new IOException("no API server answers"));
      return;
    }
    pin.version = member.readiness.version();
    member.backend.pools(loop).open(lane, presentation, request);
  }

  /** Points the headers at the chosen server. The path is the one that the client sent. */
  public void address(Http2Headers headers, CharSequence path) {
    Objects.requireNonNull(member).backend.address(headers, path);
  }

  /** The chosen server's URL, or empty if there is none. */
  public String server() {
    return member == null ? "" : member.endpoint.name();
  }

  /** Rules out the chosen server. Returns true if {@link #open} may now try another. */
  public boolean tryElsewhere() {
    if (fixed != null || member == null || member == balancer.only()) {
      return false;
    }
    failed = new ArrayList<>(failed);
    failed.add(member.endpoint);
    return balancer.takeMove(failed);
  }

  /** The server's own flow control refused the request. */
  public void refused() {
    if (member != null) {
      member.refused = true;
    }
  }

  /** A watch has had an event or a bookmark. */
  public void heard() {
    returnsWhenHeard = balancer.returns();
  }

  /**
   * Whether this watch is to end now. A server that is being drained takes none of its watches with
   * it; otherwise only one that resumes by itself, and from after the last return, is moved.
   */
  public boolean shouldLeave(boolean resumes) {
    return counted
        && balancer.takeEnding(
            Objects.requireNonNull(member),
            hint.resource(),
            resumes && returnsWhenHeard == balancer.returns());
  }

  /** The request is no longer at the server. Safe to repeat. */
  public void release() {
    if (counted) {
      counted = false;
      balancer.release(Objects.requireNonNull(member), hint);
    }
  }
}
