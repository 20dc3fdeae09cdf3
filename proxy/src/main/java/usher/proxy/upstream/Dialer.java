package usher.proxy.upstream;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static usher.files.credentials.HostAndPort.host;
import static usher.files.credentials.HostAndPort.port;

import com.github.benmanes.caffeine.cache.Cache;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.handler.proxy.HttpProxyHandler;
import io.netty.handler.proxy.ProxyHandler;
import io.netty.handler.proxy.Socks5ProxyHandler;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import io.netty.resolver.NoopAddressResolverGroup;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.security.Principal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.StandardConstants;
import org.jspecify.annotations.Nullable;
import usher.files.credentials.ClusterAccess;
import usher.proxy.http.Sockets;

/** Opens connections to the server. Names are looked up anew for each, off the event loops. */
final class Dialer implements AutoCloseable {
  /** What client-go gives a handshake, which a busy server can need. */
  private static final int TIMEOUT_SECONDS = 10;

  /** Short, since TCP waits ever longer between tries and would miss a server's return. */
  private static final int CONNECT_MILLIS = 4000;

  private final Connector connector;
  private final Supplier<ClusterAccess.Location> locations;
  private final AtomicInteger connections = new AtomicInteger();
  private final Cache<TlsProfile, SslContext> contexts = TlsProfile.newCache();
  private final ExecutorService slowWork =
      Executors.newFixedThreadPool(2, new DefaultThreadFactory("usher-dial", true));
  private volatile @Nullable InetAddress lastReached;

  /** All that was slow to find out. */
  private record Plan(
      ClusterAccess.Location location,
      List<InetAddress> addresses,
      @Nullable SslContext tls,
      @Nullable SslContext proxyTls) {}

  Dialer(Connector connector, Supplier<ClusterAccess.Location> locations) {
    this.connector = connector;
    this.locations = locations;
  }

  int connections() {
    return connections.get();
  }

  boolean isClosed() {
    return slowWork.isShutdown();
  }

  /** Succeeds when the connection can take a stream. */
  Future<ServerConnection> dial(EventLoop loop, TlsProfile profile) {
    return dial(loop, profile, () -> context(profile));
  }

  /** Shakes hands, only to hear which CAs the server names for clients' certificates. */
  CompletableFuture<List<Principal>> namedAuthorities(EventLoop loop, TlsProfile profile) {
    CompletableFuture<List<Principal>> result = new CompletableFuture<>();
    AtomicReference<List<Principal>> named = new AtomicReference<>(List.of());
    Future<ServerConnection> dial = dial(loop, profile, () -> profile.newContext(named::set));
    dial.addListener(
        done -> {
          if (dial.isSuccess()) {
            dial.getNow().channel().close();
            result.complete(named.get());
          } else {
            result.completeExceptionally(
                new IOException(Connector.describe(dial.cause()), dial.cause()));
          }
        });
    return result;
  }

  private Future<ServerConnection> dial(
      EventLoop loop, TlsProfile profile, Supplier<SslContext> tls) {
    Promise<ServerConnection> result = loop.newPromise();
    Promise<Plan> planned = loop.newPromise();
    failLate(loop, planned, "the name lookup took too long");
    planned.addListener(
        done -> {
          if (planned.isSuccess()) {
            connect(loop, planned.getNow(), 0, result);
          } else {
            result.setFailure(planned.cause());
          }
        });
    try {
      slowWork.execute(() -> plan(profile, tls, planned));
    } catch (RejectedExecutionException closed) {
      planned.tryFailure(new IOException("usher is shutting down"));
    }
    return result;
  }

  @Override
  public void close() {
    slowWork.shutdownNow();
  }

  private void plan(TlsProfile profile, Supplier<SslContext> tls, Promise<Plan> planned) {
    if (planned.isDone()) {
      return;
    }
    try {
      ClusterAccess.Location location = locations.get();
      URI proxy = location.proxy();
      List<InetAddress> addresses =
          new ArrayList<>(
              List.of(connector.resolver.resolve(host(proxy == null ? location.server() : proxy))));
      Collections.rotate(addresses, -Math.max(0, addresses.indexOf(lastReached)));
      planned.trySuccess(
          new Plan(
              location,
              addresses,
              isTls(location.server()) ? tls.get() : null,
              proxy != null && isTls(proxy) ? context(profile.forProxy()) : null));
    } catch (IOException | RuntimeException e) {
      planned.tryFailure(e);
    }
  }

  private SslContext context(TlsProfile profile) {
    return contexts.get(profile, each -> each.newContext());
  }

  private void connect(EventLoop loop, Plan plan, int index, Promise<ServerConnection> result) {
    InetAddress address = plan.addresses().get(index);
    URI server = plan.location().server();
    Promise<ServerConnection> ready = loop.newPromise();
    failLate(loop, ready, "no answer within " + TIMEOUT_SECONDS + " s");
    ChannelFuture connecting =
        new Bootstrap()
            .group(loop)
            .channel(connector.loops.channelType())
            .resolver(NoopAddressResolverGroup.INSTANCE)
            .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_MILLIS)
            .option(ChannelOption.SO_KEEPALIVE, true)
            .option(ChannelOption.WRITE_BUFFER_WATER_MARK, Sockets.WATER_MARK)
            .handler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    addLayers(channel, plan, address);
                    channel
                        .pipeline()
                        .addLast(new Handshake(ready, connector.selfLoop::handshakeFailed));
                  }
                })
            .connect(
                plan.location().proxy() == null
                    ? new InetSocketAddress(address, port(server))
                    : InetSocketAddress.createUnresolved(host(server), port(server)));
    connecting.addListener(
        done -> {
          if (!done.isSuccess()) {
            ready.tryFailure(done.cause());
          }
        });
    ready.addListener(
        done -> {
          if (ready.isSuccess()) {
            lastReached = address;
            count(1);
            connecting.channel().closeFuture().addListener(closed -> count(-1));
            result.setSuccess(ready.getNow());
            return;
          }
          if (connecting.channel().isRegistered()) {
            Sockets.closeAbruptly(connecting.channel());
          }
          if (index + 1 < plan.addresses().size()) {
            connect(loop, plan, index + 1, result);
          } else {
            result.setFailure(ready.cause());
          }
        });
  }

  private void count(int change) {
    connections.addAndGet(change);
    connector.connections.addAndGet(change);
  }

  private static void addLayers(Channel channel, Plan plan, InetAddress address) {
    URI proxy = plan.location().proxy();
    if (proxy != null) {
      if (plan.proxyTls() != null) {
        channel.pipeline().addLast(tlsHandler(plan.proxyTls(), channel, host(proxy), port(proxy)));
      }
      channel.pipeline().addLast(proxyHandler(proxy, new InetSocketAddress(address, port(proxy))));
    }
    if (plan.tls() != null) {
      URI server = plan.location().server();
      String name = Objects.requireNonNullElse(plan.location().tlsServerName(), host(server));
      channel.pipeline().addLast(Sockets.TLS, tlsHandler(plan.tls(), channel, name, port(server)));
    }
  }

  /** Left to itself, the JDK would not send a name that has an underscore or no dot. */
  private static SslHandler tlsHandler(SslContext context, Channel channel, String host, int port) {
    SslHandler handler = context.newHandler(channel.alloc(), host, port);
    if (context instanceof JdkSslContext
        && NetUtil.createByteArrayFromIpAddressString(host) == null) {
      byte[] name = host.replaceFirst("\\.$", "").getBytes(US_ASCII);
      SSLParameters parameters = handler.engine().getSSLParameters();
      parameters.setServerNames(
          List.of(new SNIServerName(StandardConstants.SNI_HOST_NAME, name) {}));
      handler.engine().setSSLParameters(parameters);
    }
    return handler;
  }

  private static ProxyHandler proxyHandler(URI proxy, InetSocketAddress address) {
    boolean socks = proxy.getScheme().startsWith("socks");
    if (proxy.getUserInfo() == null) {
      return socks ? new Socks5ProxyHandler(address) : new HttpProxyHandler(address);
    }
    String[] login = proxy.getUserInfo().split(":", 2);
    String password = login.length > 1 ? login[1] : "";
    return socks
        ? new Socks5ProxyHandler(address, login[0], password)
        : new HttpProxyHandler(address, login[0], password);
  }

  private static void failLate(EventLoop loop, Promise<?> promise, String problem) {
    Future<?> timer =
        loop.schedule(
            () -> promise.tryFailure(new IOException(problem)), TIMEOUT_SECONDS, TimeUnit.SECONDS);
    promise.addListener(done -> timer.cancel(false));
  }

  private static boolean isTls(URI url) {
    return url.getScheme().equalsIgnoreCase("https");
  }

  /** The host and any port. */
  static String authority(URI url) {
    return url.getRawAuthority().substring(url.getRawAuthority().lastIndexOf('@') + 1);
  }
}
