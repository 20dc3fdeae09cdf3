package usher.lab.load;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * One thread, which owns some clients and all that drives them. A client whose latency is measured
 * gets a thread apart from the flood, so that it never waits for the generator itself.
 */
public final class LoadThread implements AutoCloseable {
  private static final boolean EPOLL = Epoll.isAvailable();
  private static final int MAX_READ = 256 << 10;

  private final EventLoopGroup group;
  private final EventLoop loop;
  private volatile boolean closed;

  public LoadThread(String name) {
    group =
        new MultiThreadIoEventLoopGroup(
            1,
            new DefaultThreadFactory(name, true),
            EPOLL ? EpollIoHandler.newFactory() : NioIoHandler.newFactory());
    loop = group.next();
  }

  /** Drops every connection. Nothing more is sent. */
  @Override
  public void close() {
    closed = true;
    group.shutdownGracefully(0, 5, TimeUnit.SECONDS).awaitUninterruptibly();
  }

  boolean closed() {
    return closed;
  }

  /** Runs the task on this thread, unless the thread closes first. */
  void execute(Runnable task) {
    if (!closed) {
      loop.execute(task);
    }
  }

  void after(Duration delay, Runnable task) {
    if (!closed) {
      loop.schedule(task, delay.toNanos(), TimeUnit.NANOSECONDS);
    }
  }

  /** Reads this thread's state from another thread. */
  <T> T ask(Supplier<T> question) {
    return CompletableFuture.supplyAsync(question, loop).join();
  }

  Bootstrap connector() {
    return new Bootstrap()
        .group(loop)
        .channel(EPOLL ? EpollSocketChannel.class : NioSocketChannel.class)
        .option(
            ChannelOption.RECVBUF_ALLOCATOR,
            new AdaptiveRecvByteBufAllocator(2048, 2048, MAX_READ));
  }

  ServerBootstrap listener() {
    return new ServerBootstrap()
        .group(loop)
        .channel(EPOLL ? EpollServerSocketChannel.class : NioServerSocketChannel.class);
  }
}
