package usher.proxy.upstream;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.concurrent.Promise;
import java.io.IOException;
import java.util.Objects;
import java.util.function.Consumer;
import usher.proxy.http.Sockets;

/** Waits for a new connection's TLS, if it has any, and then starts HTTP on it. */
final class Handshake extends ChannelInboundHandlerAdapter {
  private final Promise<ServerConnection> ready;
  private final Consumer<Channel> onFailure;

  Handshake(Promise<ServerConnection> ready, Consumer<Channel> onFailure) {
    this.ready = ready;
    this.onFailure = onFailure;
  }

  @Override
  public void channelActive(ChannelHandlerContext ctx) {
    if (!(ctx.pipeline().get(Sockets.TLS) instanceof SslHandler tls)) {
      start(ctx, "");
      return;
    }
    tls.handshakeFuture()
        .addListener(
            done -> {
              if (done.isSuccess()) {
                start(ctx, Objects.requireNonNullElse(tls.applicationProtocol(), ""));
              } else {
                onFailure.accept(ctx.channel());
                ready.tryFailure(done.cause());
              }
            });
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
    ready.tryFailure(cause);
  }

  @Override
  public void channelInactive(ChannelHandlerContext ctx) {
    ready.tryFailure(new IOException("the connection was closed during the handshake"));
  }

  private void start(ChannelHandlerContext ctx, String protocol) {
    new ServerConnection(ctx.channel(), ready).start(protocol);
    ctx.pipeline().remove(this);
  }
}
