package usher.ops.admin;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpServerKeepAliveHandler;
import io.netty.handler.timeout.IdleStateHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** HTTP/1.1 on one thread of its own, so that a storm and a scrape never wait for each other. */
public final class AdminServer implements AutoCloseable {
  static final int MAX_CONNECTIONS = 128;
  private static final int MAX_PART_BYTES = 64 << 10;
  private static final int IDLE_SECONDS = 120;

  private final EventLoopGroup loop =
      new MultiThreadIoEventLoopGroup(
          1, new DefaultThreadFactory("usher-admin", true), NioIoHandler.newFactory());

  /** Oldest first. The loop's. */
  private final Set<Channel> connections = new LinkedHashSet<>();

  private final InetSocketAddress address;

  public AdminServer(InetSocketAddress wanted, @Nullable AdminTls tls, Routes routes)
      throws IOException {
    ChannelFuture bound =
        new ServerBootstrap()
            .group(loop)
            .channel(NioServerSocketChannel.class)
            .childHandler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    if (tls != null) {
                      channel.pipeline().addLast(tls.newHandler(channel.alloc()));
                    }
                    accept(channel, routes);
                  }
                })
            .bind(wanted)
            .awaitUninterruptibly();
    if (!bound.isSuccess()) {
      close();
      throw new IOException(bound.cause().getMessage(), bound.cause());
    }
    address = (InetSocketAddress) bound.channel().localAddress();
  }

  public InetSocketAddress address() {
    return address;
  }

  @Override
  public void close() {
    loop.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
  }

  private void accept(Channel channel, Routes routes) {
    // The oldest makes room: otherwise idle connections could keep a liveness probe out.
    if (connections.size() >= MAX_CONNECTIONS) {
      Channel oldest = connections.iterator().next();
      connections.remove(oldest);
      oldest.close();
    }
    connections.add(channel);
    channel.closeFuture().addListener(closed -> connections.remove(channel));
    HttpDecoderConfig limits =
        new HttpDecoderConfig()
            .setMaxInitialLineLength(MAX_PART_BYTES)
            .setMaxHeaderSize(MAX_PART_BYTES);
    channel
        .pipeline()
        .addLast(
            new IdleStateHandler(0, IDLE_SECONDS, 0),
            new HttpServerCodec(limits),
            new HttpServerKeepAliveHandler(),
            new HttpObjectAggregator(MAX_PART_BYTES, true),
            new AdminHandler(routes));
  }
}
