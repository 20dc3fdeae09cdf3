package usher.proxy.http;

import io.netty.channel.Channel;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2Settings;

/** The client's side of an HTTP/2 connection. */
final class Http2Client extends Http2Endpoint implements Connection.Outbound {
  /** However many the server allows, one lost connection should not take every watch with it. */
  private static final int MAX_STREAMS = 1000;

  private static final int LAST_STREAM_ID = Integer.MAX_VALUE - 4;

  /**
   * The heads of cancelled requests cannot be taken back, and would pile up before a slow server.
   */
  private static final int MAX_STALLED_BYTES = 1 << 20;

  private final Runnable onRoom;
  private int allowedStreams = MAX_STREAMS;

  Http2Client(Channel channel, Runnable onRoom) {
    super(
        channel,
        false,
        new Http2Settings()
            .pushEnabled(false)
            .maxHeaderListSize(Connections.RESPONSE_HEADER_BYTES));
    this.onRoom = onRoom;
  }

  @Override
  public int room() {
    if (isDraining()
        || !channel.isActive()
        || lastStreamId >= LAST_STREAM_ID
        || outbox.stalledBytes() > MAX_STALLED_BYTES) {
      return 0;
    }
    return Math.max(0, allowedStreams - streamCount());
  }

  @Override
  public boolean isIdle() {
    return streamCount() == 0;
  }

  @Override
  public Stream open() {
    lastStreamId += lastStreamId == 0 ? 1 : 2;
    return add(lastStreamId);
  }

  @Override
  public boolean ping() {
    frames.ping(false, 0);
    return true;
  }

  @Override
  void roomChanged() {
    onRoom.run();
  }

  @Override
  void settingsRead(Http2Settings settings) throws Http2Exception {
    Long most = settings.maxConcurrentStreams();
    if (most != null) {
      allowedStreams = (int) Math.min(MAX_STREAMS, most);
    }
    super.settingsRead(settings);
  }

  @Override
  void goAwayRead(int lastId) {
    takeNoMore();
    for (FrameStream stream : allStreams()) {
      if (stream.id > lastId) {
        lose(stream, StreamEnd.UNPROCESSED);
      }
    }
  }

  @Override
  void headersRead(int id, Http2Headers headers, boolean end) throws Http2Exception {
    FrameStream stream = begun(id);
    if (stream == null) {
      return;
    }
    CharSequence status = headers.status();
    if (stream.headRead) {
      stream.trailersRead(headers, end);
    } else if (status == null || !isNumber(status) || (end && status.charAt(0) == '1')) {
      throw Http2Exception.streamError(id, Http2Error.PROTOCOL_ERROR, "no valid status");
    } else if (status.charAt(0) == '1') {
      stream.receiveHeaders(headers, false);
    } else {
      stream.headRead(headers, end);
    }
  }

  /** Three digits from 100, but not 101, which HTTP/2 does not have. */
  private static boolean isNumber(CharSequence status) {
    boolean digits = status.length() == 3 && !"101".contentEquals(status);
    for (int i = 0; digits && i < 3; i++) {
      digits = status.charAt(i) >= (i == 0 ? '1' : '0') && status.charAt(i) <= '9';
    }
    return digits;
  }
}
