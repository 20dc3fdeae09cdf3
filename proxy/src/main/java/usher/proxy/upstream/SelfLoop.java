package usher.proxy.upstream;

import io.netty.channel.Channel;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.util.AsciiString;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.concurrent.CompletableFuture;

/**
 * Finds out whether usher is its own upstream, as it is once a kubeconfig or a balancer points at
 * it. All that it sends is marked with {@code Via}. Safe on any thread.
 */
public final class SelfLoop {
  private final AsciiString mark =
      AsciiString.of("1.1 usher-" + HexFormat.of().toHexDigits(new SecureRandom().nextLong()));
  private final CompletableFuture<InetSocketAddress> listener = new CompletableFuture<>();
  private final CompletableFuture<Void> found = new CompletableFuture<>();

  /** Completes if one of usher's own calls turns out to reach this very instance. */
  public CompletableFuture<Void> found() {
    return found;
  }

  /** Names this instance's listener, by which a loop shows even when TLS with it fails. */
  public void listeningOn(InetSocketAddress address) {
    listener.complete(address);
  }

  public void mark(Http2Headers headers) {
    headers.add(HttpHeaderNames.VIA, mark);
  }

  public boolean isMarked(Http2Headers headers) {
    return headers.contains(HttpHeaderNames.VIA)
        && headers.getAll(HttpHeaderNames.VIA).stream()
            .anyMatch(via -> AsciiString.contains(via, mark));
  }

  /** Before this, a call to itself would only fail, and count against the server. */
  CompletableFuture<?> listening() {
    return listener;
  }

  void handshakeFailed(Channel channel) {
    InetSocketAddress own = listener.getNow(null);
    if (own != null
        && channel.remoteAddress() instanceof InetSocketAddress peer
        && channel.localAddress() instanceof InetSocketAddress local
        && peer.getPort() == own.getPort()
        && !peer.isUnresolved()) {
      InetAddress address = peer.getAddress();
      boolean thisHost = address.isLoopbackAddress() || address.equals(local.getAddress());
      if (own.getAddress().isAnyLocalAddress() ? thisHost : own.getAddress().equals(address)) {
        found.complete(null);
      }
    }
  }
}
