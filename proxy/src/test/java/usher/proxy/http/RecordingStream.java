package usher.proxy.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http2.Http2Headers;

/** A stream with no peer, which keeps the body written to it. For one thread at a time. */
public final class RecordingStream extends Stream {
  private static final EmbeddedChannel CHANNEL = new EmbeddedChannel();

  private final StringBuilder sent = new StringBuilder();

  public RecordingStream() {
    super(new Outbox(CHANNEL, () -> {}), true);
  }

  /** Flushes, and returns all that was written, a char for each byte. */
  public String drain() {
    CHANNEL.runPendingTasks();
    return sent.toString();
  }

  @Override
  int sendWindow() {
    return Integer.MAX_VALUE;
  }

  @Override
  void sendData(ByteBuf data, int index, int length) {
    sent.append(data.toString(index, length, ISO_8859_1));
  }

  @Override
  void sendHeaders(Http2Headers headers, boolean end) {}

  @Override
  void sendEnd(Http2Headers trailers) {}

  @Override
  void windowWidened(int bytes) {}

  @Override
  void windowReleased(int bytes) {}

  @Override
  void finish(boolean requestEnded) {}

  @Override
  void abort() {}
}
