package usher.proxy.http;

import io.netty.channel.Channel;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2FrameTypes;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2Settings;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The server's side of an HTTP/2 connection. */
final class Http2Server extends Http2Endpoint implements Connection.Inbound {
  private static final long ALLOWANCE_NANOS = Duration.ofSeconds(10).toNanos();

  /**
   * Heads and answers to pings for a client that is not reading. Past it, it is not read either.
   */
  private static final int MAX_UNSENT_BYTES = 64 * 1024;

  /** Body or head in pieces this large costs the client as much to send as usher to read. */
  private static final int MIN_BULK_BYTES = 1024;

  private final FrameBudget budget = new FrameBudget(System::nanoTime);
  private final InboundLimits limits;
  private final Consumer<Stream> acceptor;
  private long allowanceSince = System.nanoTime();
  private int spent;
  private boolean frameCharged;

  Http2Server(Channel channel, InboundLimits limits, Consumer<Stream> acceptor) {
    super(
        channel,
        true,
        new Http2Settings()
            .maxConcurrentStreams(limits.streams())
            .maxHeaderListSize(limits.headerBytes()));
    this.limits = limits;
    this.acceptor = acceptor;
  }

  @Override
  public int stalledBytes() {
    return outbox.stalledBytes();
  }

  @Override
  public long progress() {
    return outbox.batch();
  }

  @Override
  public int unfinishedBytes() {
    return input.bytesSinceFrame();
  }

  @Override
  void headersRead(int id, Http2Headers headers, boolean end) throws Http2Exception {
    boolean isNew = id > lastStreamId;
    FrameStream stream = findOrAccept(id);
    if (stream != null && isNew) {
      stream.headRead(headers, end);
    } else if (stream != null) {
      stream.trailersRead(headers, end);
    }
  }

  /** A malformed request gets an answer, and not only a reset. */
  @Override
  void streamFailed(byte frameType, Http2Exception.StreamException fault) throws Http2Exception {
    boolean ofRequest =
        frameType == Http2FrameTypes.HEADERS
            || frameType == Http2FrameTypes.CONTINUATION
            || frameType == Http2FrameTypes.DATA;
    if (!ofRequest || fault.error() != Http2Error.PROTOCOL_ERROR) {
      super.streamFailed(frameType, fault);
      return;
    }
    FrameStream stream = findOrAccept(fault.streamId());
    if (stream == null) {
      return;
    }
    stream.headRead = true;
    if (fault instanceof Http2Exception.HeaderListSizeException) {
      stream.receiveMalformed(431, "the request's headers are too large");
    } else {
      stream.receiveMalformed(400, "the request is not valid HTTP/2");
    }
  }

  @Override
  void spendAllowance() {
    long now = System.nanoTime();
    if (now - allowanceSince >= ALLOWANCE_NANOS && spent <= limits.resets()) {
      allowanceSince = now;
      spent = 0;
    }
    spent++;
  }

  @Override
  void requireWithinAllowance() throws Http2Exception {
    if (spent > limits.resets()) {
      throw Http2Exception.connectionError(Http2Error.ENHANCE_YOUR_CALM, "too many resets");
    }
  }

  @Override
  void chargeFrame(byte type, int length) throws Http2Exception {
    frameCharged =
        length < MIN_BULK_BYTES
            || (type != Http2FrameTypes.DATA && type != Http2FrameTypes.CONTINUATION);
    if (frameCharged && !budget.charge()) {
      throw Http2Exception.connectionError(Http2Error.ENHANCE_YOUR_CALM, "too many idle frames");
    }
  }

  @Override
  void dataTaken() {
    if (frameCharged) {
      budget.refund();
    }
  }

  @Override
  void dataSent(int bytes) {
    budget.dataSent(bytes);
  }

  @Override
  void adjustReading() {
    boolean read = !outbox.isStalled() || outbox.bytes() <= MAX_UNSENT_BYTES;
    if (read != channel.config().isAutoRead()) {
      channel.config().setAutoRead(read);
    }
  }

  /** Null for a stream that may have been reset, is refused, or comes after the GOAWAY. */
  private @Nullable FrameStream findOrAccept(int id) throws Http2Exception {
    if (id <= lastStreamId || id % 2 == 0 || isDraining()) {
      FrameStream stream = begun(id);
      if (stream == null && wasEndedByPeer(id)) {
        throw Http2Exception.connectionError(Http2Error.PROTOCOL_ERROR, "a number that is used up");
      }
      return stream;
    }
    lastStreamId = id;
    if (streamCount() >= limits.streams()) {
      sendReset(id, Http2Error.REFUSED_STREAM);
      return null;
    }
    budget.requestBegun();
    FrameStream stream = add(id);
    acceptor.accept(stream);
    return stream;
  }
}
