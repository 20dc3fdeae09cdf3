package usher.proxy.upstream;

import io.netty.channel.EventLoop;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.util.AsciiString;
import io.netty.util.concurrent.EventExecutor;
import java.net.URI;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import usher.proxy.identity.HeaderText;
import usher.proxy.identity.Presentation;

/** One server's connections, kept apart by event loop, traffic class and credentials. */
public final class Pools {
  private static final int PRESENTATIONS = Presentation.values().length;

  private final Connector connector;
  private final Dialer dialer;
  private final Health health;
  private final String url;
  private final AsciiString scheme;
  private final AsciiString authority;
  private final String pathPrefix;

  /** Each array belongs to its loop. */
  private final IdentityHashMap<EventExecutor, @Nullable Pool[]> byLoop = new IdentityHashMap<>();

  Pools(Connector connector, URI server, Dialer dialer, Health health) {
    this.connector = connector;
    this.dialer = dialer;
    this.health = health;
    url = url(server);
    scheme = AsciiString.of(server.getScheme()).toLowerCase();
    authority = AsciiString.of(Dialer.authority(server));
    pathPrefix = pathPrefix(server);
    for (EventExecutor loop : connector.loops.group()) {
      byLoop.put(loop, new Pool[TrafficClass.values().length * PRESENTATIONS]);
    }
  }

  /** The one spelling by which a server is known. */
  static String url(URI server) {
    return server.getScheme().toLowerCase(Locale.ROOT)
        + "://"
        + Dialer.authority(server)
        + pathPrefix(server);
  }

  static String pathPrefix(URI server) {
    return server.getRawPath().replaceFirst("/+$", "");
  }

  String url() {
    return url;
  }

  /** To be called on that loop. */
  void open(
      EventLoop loop, TrafficClass trafficClass, Presentation presentation, StreamRequest request) {
    if (trafficClass != TrafficClass.BULK) {
      pool(loop, trafficClass, presentation).open(request);
    } else if (!pool(loop, TrafficClass.BULK, presentation).openIfFree(request)) {
      pool(loop, TrafficClass.LIST, presentation).open(request);
    }
  }

  /**
   * Points the headers at this server, and adds usher's token. For each attempt, since both may
   * change.
   */
  void prepare(Http2Headers headers, CharSequence path, Presentation presentation) {
    headers.scheme(scheme).authority(authority);
    if (!pathPrefix.isEmpty()) {
      headers.path(pathPrefix + path);
    } else if (headers.path() != path) {
      headers.path(path);
    }
    String authorization =
        presentation == Presentation.USHER ? connector.access.credentials().authorization() : null;
    if (authorization != null) {
      headers.set(HttpHeaderNames.AUTHORIZATION, HeaderText.encode(authorization));
    }
  }

  /** A 401 may mean that usher's own credentials need fetching again. */
  void unauthorized(Presentation presentation) {
    if (presentation == Presentation.USHER) {
      connector.access.credentialsRefused();
    }
  }

  /** To be called on that loop. */
  void forEach(EventExecutor loop, Consumer<Pool> action) {
    Arrays.stream(Objects.requireNonNull(byLoop.get(loop)))
        .filter(Objects::nonNull)
        .forEach(action);
  }

  @SuppressWarnings("EnumOrdinal") // Only an index, never stored.
  private Pool pool(EventLoop loop, TrafficClass trafficClass, Presentation presentation) {
    @Nullable Pool[] pools = Objects.requireNonNull(byLoop.get(loop));
    int index = trafficClass.ordinal() * PRESENTATIONS + presentation.ordinal();
    Pool pool = pools[index];
    if (pool == null) {
      pool = new Pool(connector, dialer, health, loop, trafficClass, presentation);
      pools[index] = pool;
    }
    return pool;
  }
}
