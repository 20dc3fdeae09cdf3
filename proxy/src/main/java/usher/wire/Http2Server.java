package usher.wire;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2Stream;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The server's side of an HTTP/2 connection. */
final class Http2Server extends Http2Endpoint implements Connection.Inbound {
  private final Consumer<Stream> acceptor;

  Http2Server(Channel channel, Http2Codec codec, Consumer<Stream> acceptor) {
    super(channel, codec);
    this.acceptor = acceptor;
  }

  @Override
  public int unfinishedBytes() {
    return bytesSinceFrame();
  }

  @Override
  void headersRead(Http2Stream frames, Http2Headers headers, boolean end) {
    FrameStream stream = streamOf(frames);
    if (stream == null) {
      accept(frames).receiveHeaders(headers, end);
    } else {
      stream.receiveTrailers(headers);
    }
  }

  /** Answers a malformed request, where Netty would only reset its stream. */
  @Override
  protected void onStreamError(
      ChannelHandlerContext ctx,
      boolean outbound,
      Throwable cause,
      Http2Exception.StreamException error) {
    boolean malformed = !outbound && error.error() == Http2Error.PROTOCOL_ERROR;
    Http2Stream frames = malformed ? findOrCreate(error.streamId()) : null;
    if (frames == null) {
      super.onStreamError(ctx, outbound, cause, error);
      return;
    }
    FrameStream known = streamOf(frames);
    FrameStream stream = known == null ? accept(frames) : known;
    if (error instanceof Http2Exception.HeaderListSizeException) {
      stream.receiveMalformed(431, "the request's headers are too large");
    } else {
      stream.receiveMalformed(400, "the request is not valid HTTP/2");
    }
  }

  private @Nullable Http2Stream findOrCreate(int id) {
    if (connection().streamMayHaveExisted(id)) {
      return connection().stream(id);
    }
    try {
      return connection().remote().createStream(id, false);
    } catch (Http2Exception refused) {
      return null;
    }
  }

  private FrameStream accept(Http2Stream frames) {
    FrameStream stream = attach(frames);
    acceptor.accept(stream);
    return stream;
  }
}
