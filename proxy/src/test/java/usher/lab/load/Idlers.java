package usher.lab.load;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.concurrent.Future;
import java.util.concurrent.Semaphore;

/** Connections that send nothing, and stay until the server or their thread closes them. */
public final class Idlers {
  private static final int AT_A_TIME = 64;

  private Idlers() {}

  /** Returns once all have connected and, if asked to, shaken hands. */
  public static void open(LoadThread thread, Target target, int count, boolean handshake) {
    Semaphore room = new Semaphore(AT_A_TIME);
    for (int i = 0; i < count; i++) {
      room.acquireUninterruptibly();
      thread.execute(() -> connect(thread, target, handshake).addListener(done -> room.release()));
    }
    room.acquireUninterruptibly(AT_A_TIME);
  }

  private static Future<?> connect(LoadThread thread, Target target, boolean handshake) {
    ChannelFuture connected =
        thread
            .connector()
            .handler(
                new ChannelInitializer<Channel>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    if (handshake) {
                      channel.pipeline().addLast(target.tls(channel.alloc()));
                    }
                    channel.pipeline().addLast(new Deaf());
                  }
                })
            .connect(target.address());
    SslHandler tls = connected.channel().pipeline().get(SslHandler.class);
    return tls == null ? connected : tls.handshakeFuture();
  }

  private static final class Deaf extends SimpleChannelInboundHandler<Object> {
    @Override
    protected void channelRead0(ChannelHandlerContext context, Object ignored) {}

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      context.close();
    }
  }
}
