package usher.lab.load;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.handler.codec.http2.Http2Connection;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2ConnectionHandlerBuilder;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2EventAdapter;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.codec.http2.Http2Stream;
import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * One HTTP/2 connection of a {@link Client}, owned by that client's event loop.
 *
 * <p>Attempts are written by a task of their own. That batches the flushes, and lets an attempt's
 * ending start another without re-entering the codec.
 */
final class ClientConnection extends Http2EventAdapter {
  // client-go's receive window, and the stream limit that it assumes until it is told one.
  private static final int CONNECTION_WINDOW = 1 << 30;
  private static final int ASSUMED_STREAMS = 100;

  private final Client client;
  private final Target target;
  private final Http2ConnectionHandler codec;
  private final Http2Connection state;
  private final Queue<Attempt> unsent = new ArrayDeque<>();
  private final IntObjectMap<Attempt> running = new IntObjectHashMap<>();
  private @Nullable ChannelHandlerContext ready;
  private boolean writeScheduled;
  private String loss = "connection lost";

  ClientConnection(Client client, Target target) {
    this.client = client;
    this.target = target;
    codec =
        new Http2ConnectionHandlerBuilder()
            .server(false)
            .validateHeaders(false)
            .gracefulShutdownTimeoutMillis(0)
            .initialSettings(
                new Http2Settings().pushEnabled(false).initialWindowSize(target.streamWindow()))
            .frameListener(this)
            .build();
    state = codec.connection();
    state.addListener(this);
  }

  void connect(Bootstrap bootstrap) {
    ChannelFuture connecting =
        bootstrap
            .handler(
                new ChannelInitializer<Channel>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    channel.pipeline().addLast(target.tls(channel.alloc()), codec, new Closer());
                  }
                })
            .connect(target.address());
    connecting
        .channel()
        .closeFuture()
        .addListener(closed -> client.thread().execute(this::onClosed));
  }

  boolean hasRoom() {
    int limit = ready == null ? ASSUMED_STREAMS : state.local().maxActiveStreams();
    return !state.goAwayReceived() && unsent.size() + state.local().numActiveStreams() < limit;
  }

  void send(Attempt attempt) {
    unsent.add(attempt);
    scheduleWrite();
  }

  @Override
  public void onSettingsRead(ChannelHandlerContext context, Http2Settings settings)
      throws Http2Exception {
    if (ready == null) {
      ready = context;
      state
          .local()
          .flowController()
          .incrementWindowSize(state.connectionStream(), CONNECTION_WINDOW);
      scheduleWrite();
    }
  }

  @Override
  public void onHeadersRead(
      ChannelHandlerContext context,
      int stream,
      Http2Headers headers,
      int dependency,
      short weight,
      boolean exclusive,
      int padding,
      boolean last) {
    Attempt attempt = running.get(stream);
    if (attempt != null) {
      attempt.onHeaders(headers);
      if (last) {
        onBodyEnd(stream, attempt);
      }
    }
  }

  @Override
  public int onDataRead(
      ChannelHandlerContext context, int stream, ByteBuf data, int padding, boolean last) {
    int size = data.readableBytes() + padding;
    Attempt attempt = running.get(stream);
    if (attempt == null) {
      return size;
    }
    BodyReader.Appetite appetite =
        attempt.succeeding() ? attempt.reader.read(data) : BodyReader.Appetite.MORE;
    if (appetite == BodyReader.Appetite.ENOUGH || appetite == BodyReader.Appetite.ERROR_EVENT) {
      end(stream, appetite == BodyReader.Appetite.ENOUGH ? null : "ERROR event");
      codec.resetStream(context, stream, Http2Error.CANCEL.code(), context.newPromise());
    } else if (last) {
      onBodyEnd(stream, attempt);
    }
    return appetite == BodyReader.Appetite.STALLED ? padding : size;
  }

  @Override
  public void onRstStreamRead(ChannelHandlerContext context, int stream, long code) {
    end(stream, "stream reset");
  }

  @Override
  public void onStreamClosed(Http2Stream stream) {
    end(stream.id(), loss);
  }

  private void onBodyEnd(int stream, Attempt attempt) {
    end(stream, !attempt.succeeding() || attempt.reader.mayEnd() ? null : "watch ended");
  }

  private void end(int stream, @Nullable String fault) {
    Attempt attempt = running.remove(stream);
    if (attempt != null) {
      attempt.end(fault);
    }
  }

  private void onClosed() {
    client.forget(this);
    for (Attempt attempt; (attempt = unsent.poll()) != null; ) {
      attempt.end(loss);
    }
  }

  private void scheduleWrite() {
    ChannelHandlerContext context = ready;
    if (context != null && !writeScheduled) {
      writeScheduled = true;
      context.executor().execute(() -> writeUnsent(context));
    }
  }

  private void writeUnsent(ChannelHandlerContext context) {
    writeScheduled = false;
    while (!unsent.isEmpty() && context.channel().isActive()) {
      Attempt attempt = unsent.remove();
      if (state.local().canOpenStream() && !state.goAwayReceived()) {
        write(context, attempt);
      } else {
        client.send(attempt);
      }
    }
    context.channel().flush();
  }

  private void write(ChannelHandlerContext context, Attempt attempt) {
    int stream = state.local().incrementAndGetNextStreamId();
    running.put(stream, attempt);
    byte[] body = attempt.request.body().array();
    Http2Headers headers = client.headers(attempt.request);
    codec
        .encoder()
        .writeHeaders(context, stream, headers, 0, body.length == 0, context.newPromise());
    if (body.length > 0) {
      codec
          .encoder()
          .writeData(context, stream, Unpooled.wrappedBuffer(body), 0, true, context.newPromise());
    }
  }

  /** Turns a failure of the socket or of TLS into the fault of the attempts that it ends. */
  private final class Closer extends ChannelInboundHandlerAdapter {
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      loss = "connection lost (" + cause.getMessage() + ")";
      context.close();
    }
  }
}
