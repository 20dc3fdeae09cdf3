package usher.proxy.http;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.epoll.EpollSocketChannelConfig;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.ssl.ReferenceCountedOpenSslEngine;
import io.netty.handler.ssl.SslHandler;
import java.util.concurrent.TimeUnit;

/** What the sockets and the TLS of both legs have in common. */
public final class Sockets {
  /** The name of the pipeline's handler for TLS with the peer, as opposed to a proxy before it. */
  public static final String TLS = "tls";

  /** High enough that a whole batch of a bulk body goes out in one system call. */
  public static final WriteBufferWaterMark WATER_MARK =
      new WriteBufferWaterMark(256 * 1024, 512 * 1024);

  private Sockets() {}

  /** Closes without TLS's goodbye, which a dead peer would delay and a live one take for an end. */
  public static void closeAbruptly(Channel channel) {
    ChannelHandlerContext tls = channel.pipeline().context(TLS);
    if (tls == null) {
      channel.close();
    } else {
      tls.close();
    }
  }

  /** On epoll, has TCP probe a silent peer, and give up on one that acknowledges nothing. */
  public static void probePath(Channel channel, long silenceNanos, long timeoutNanos) {
    if (channel.isOpen() && channel.config() instanceof EpollSocketChannelConfig tcp) {
      int seconds = (int) TimeUnit.NANOSECONDS.toSeconds(silenceNanos);
      tcp.setTcpKeepIdle(seconds)
          .setTcpKeepIntvl(seconds)
          .setTcpUserTimeout((int) TimeUnit.NANOSECONDS.toMillis(silenceNanos + timeoutNanos));
    }
  }

  /** An outbox has gathered the bytes already, so TLS need not copy them into records first. */
  static void encryptWritesWhole(Channel channel) {
    if (channel.pipeline().get(TLS) instanceof SslHandler tls) {
      tls.setWrapDataSize(0);
    }
  }

  /** Netty's BoringSSL engine stops reading once it has said goodbye, so there TCP says it. */
  static ChannelFuture halfClose(Channel channel) {
    return channel.pipeline().get(TLS) instanceof SslHandler tls
            && tls.engine() instanceof ReferenceCountedOpenSslEngine
        ? ((DuplexChannel) channel).shutdownOutput()
        : endOutput(channel);
  }

  static ChannelFuture endOutput(Channel channel) {
    return channel.pipeline().get(TLS) instanceof SslHandler tls
        ? tls.closeOutbound()
        : ((DuplexChannel) channel).shutdownOutput();
  }
}
