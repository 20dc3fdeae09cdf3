package usher.comparison;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import java.util.Objects;
import java.util.function.Consumer;
import usher.proxy.http.Sockets;

/** TLS for the scripted ends. */
final class Handshakes {
  private Handshakes() {}

  /** Starts TLS, and then HTTP in the protocol that it agreed on. */
  static void then(Channel channel, SslContext context, Consumer<String> startHttp) {
    SslHandler tls = context.newHandler(channel.alloc());
    channel.pipeline().addLast(Sockets.TLS, tls).addLast(new Closer());
    tls.handshakeFuture()
        .addListener(
            done -> {
              if (done.isSuccess()) {
                channel.pipeline().remove(Closer.class);
                startHttp.accept(Objects.requireNonNullElse(tls.applicationProtocol(), ""));
                channel.pipeline().addLast(new Closer());
              }
            });
  }

  /** Peers end by dropping their connections, which is no news. */
  private static final class Closer extends ChannelInboundHandlerAdapter {
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      context.close();
    }
  }
}
