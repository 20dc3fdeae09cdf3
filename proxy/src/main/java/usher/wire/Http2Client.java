package usher.wire;

import io.netty.channel.Channel;
import io.netty.handler.codec.http.HttpStatusClass;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2Stream;

/** The client's side of an HTTP/2 connection. */
final class Http2Client extends Http2Endpoint implements Connection.Outbound {
  /** However many the server allows, one lost connection should not take every watch with it. */
  private static final int MOST_STREAMS = 1000;

  private static final int LAST_STREAM_ID = Integer.MAX_VALUE - 4;

  private final Runnable onRoom;

  Http2Client(Channel channel, Http2Codec codec, Runnable onRoom) {
    super(channel, codec);
    this.onRoom = onRoom;
  }

  @Override
  public int room() {
    if (isDraining()
        || !channel.isActive()
        || connection().goAwaySent()
        || connection().local().lastStreamCreated() >= LAST_STREAM_ID) {
      return 0;
    }
    int allowed = Math.min(MOST_STREAMS, connection().local().maxActiveStreams());
    return Math.max(0, allowed - connection().numActiveStreams());
  }

  @Override
  public boolean isIdle() {
    return connection().numActiveStreams() == 0;
  }

  @Override
  public Stream open() {
    try {
      var local = connection().local();
      return attach(local.createStream(local.incrementAndGetNextStreamId(), false));
    } catch (Http2Exception e) {
      throw new IllegalStateException("the connection has no room", e);
    }
  }

  @Override
  public boolean ping() {
    encoder().writePing(context(), false, 0, channel.newPromise());
    flusher.flushSoon();
    return true;
  }

  @Override
  void roomChanged() {
    onRoom.run();
  }

  @Override
  void headersRead(Http2Stream frames, Http2Headers headers, boolean end) {
    FrameStream stream = streamOf(frames);
    if (stream == null) {
      return;
    }
    if (stream.headRead) {
      stream.receiveTrailers(headers);
      return;
    }
    HttpStatusClass kind =
        headers.status() == null
            ? HttpStatusClass.UNKNOWN
            : HttpStatusClass.valueOf(headers.status());
    stream.headRead = kind != HttpStatusClass.INFORMATIONAL;
    if (headers.status() == null || (end && !stream.headRead) || !isNumber(headers.status())) {
      stream.close(Ending.RESET);
      stream.abort();
    } else {
      stream.receiveHeaders(headers, end);
    }
  }

  /** Three digits, but not 101, which HTTP/2 does not have. */
  private static boolean isNumber(CharSequence status) {
    boolean digits = status.length() == 3 && !"101".contentEquals(status);
    for (int i = 0; digits && i < 3; i++) {
      digits = status.charAt(i) >= '0' && status.charAt(i) <= '9';
    }
    return digits;
  }
}
