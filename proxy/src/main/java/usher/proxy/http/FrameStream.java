package usher.proxy.http;

import static io.netty.handler.codec.http2.Http2Exception.streamError;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.util.AsciiString;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One stream of an HTTP/2 connection: its two windows, and whether its frames add up. */
final class FrameStream extends Stream {
  private static final int MAX_LENGTH = 18;

  final int id;
  private final Http2Endpoint endpoint;

  /** The peer's window for this stream, less its initial size, which a setting can change. */
  private long credit;

  private int receivable = INITIAL_WINDOW;
  private int owed;
  private long bodyLeft = -1;
  private boolean knownToPeer;
  private boolean peerEnded;
  private boolean askedForHead;
  boolean headRead;

  FrameStream(Http2Endpoint endpoint, int id) {
    super(endpoint.outbox, endpoint.server);
    this.endpoint = endpoint;
    this.id = id;
    this.knownToPeer = endpoint.server;
  }

  /** A request's head or a final response's. */
  void headRead(Http2Headers headers, boolean end) throws Http2Exception {
    headRead = true;
    peerEnded = end;
    if (endpoint.server && headers.scheme() == null) {
      throw streamError(id, Http2Error.PROTOCOL_ERROR, "a request with no scheme");
    }
    // These declare the length of a body that they do not have.
    boolean bodyless =
        !endpoint.server && (askedForHead || AsciiString.contentEquals("304", headers.status()));
    bodyLeft = bodyless ? 0 : declaredLength(headers);
    count(0, end);
    receiveHeaders(headers, end);
  }

  void trailersRead(Http2Headers trailers, boolean end) throws Http2Exception {
    requireOpen();
    peerEnded = end;
    boolean valid = end;
    for (Map.Entry<CharSequence, CharSequence> field : trailers) {
      valid &= !Http2Headers.PseudoHeaderName.hasPseudoHeaderFormat(field.getKey());
    }
    if (!valid) {
      throw streamError(id, Http2Error.PROTOCOL_ERROR, "trailers that are not valid");
    }
    count(0, true);
    receiveTrailers(trailers);
    leaveIfOver();
  }

  void dataRead(ByteBuf data, int padding, boolean end) throws Http2Exception {
    requireOpen();
    int bytes = data.readableBytes();
    receivable -= bytes + padding;
    if (receivable < 0) {
      throw streamError(id, Http2Error.FLOW_CONTROL_ERROR, "data beyond the window");
    }
    peerEnded = end;
    windowReleased(isClosed() ? bytes + padding : padding);
    if (!isClosed()) {
      count(bytes, end);
      if (bytes > 0 && takesInput()) {
        endpoint.dataTaken();
      }
      receiveData(data, end);
    }
    leaveIfOver();
  }

  /** The peer has widened its window. */
  void grant(int bytes) throws Http2Exception {
    credit += bytes;
    if (endpoint.peerWindow + credit > Integer.MAX_VALUE) {
      throw streamError(id, Http2Error.FLOW_CONTROL_ERROR, "a window beyond the largest");
    }
    sendLater();
  }

  /** Forgets the stream, and says so if the peer may still be using it. */
  void sendReset(Http2Error code) {
    if (endpoint.remove(this) && knownToPeer) {
      endpoint.sendReset(id, code);
    }
  }

  @Override
  int sendWindow() {
    return (int) Math.max(0, Math.min(Integer.MAX_VALUE, endpoint.peerWindow + credit));
  }

  @Override
  void sendHeaders(Http2Headers headers, boolean end) {
    askedForHead |= !knownToPeer && AsciiString.contentEquals("HEAD", headers.method());
    if (endpoint.frames.headers(id, headers, end)) {
      knownToPeer = true;
    } else {
      // Once the server knows of a request, it must not look as if it had never been sent.
      close(knownToPeer ? StreamEnd.RESET : StreamEnd.TOO_LARGE);
      sendReset(Http2Error.INTERNAL_ERROR);
    }
  }

  @Override
  void sendData(ByteBuf data, int index, int length) {
    credit -= length;
    endpoint.outbox.window -= length;
    endpoint.frames.data(id, data, index, length);
    endpoint.dataSent(length);
  }

  @Override
  void sendEnd(@Nullable Http2Headers trailers) {
    if (trailers == null) {
      endpoint.frames.end(id);
    } else {
      sendHeaders(trailers, true);
    }
  }

  @Override
  void windowWidened(int bytes) {
    owed += bytes;
    payWindow();
  }

  /** By halves, so that most streams end before they need a frame for it. */
  @Override
  void windowReleased(int bytes) {
    owed += bytes;
    if (owed >= window() / 2) {
      payWindow();
    }
  }

  @Override
  void finish(boolean requestEnded) {
    if (endpoint.server ? peerEnded : requestEnded) {
      endpoint.remove(this);
    } else if (endpoint.server) {
      // Some clients lose a response if a reset follows at once, so the upload gets a moment.
      endpoint
          .channel
          .eventLoop()
          .schedule(() -> sendReset(Http2Error.NO_ERROR), 1, TimeUnit.SECONDS);
    } else {
      abort();
    }
  }

  @Override
  void abort() {
    sendReset(endpoint.server ? Http2Error.INTERNAL_ERROR : Http2Error.CANCEL);
  }

  private void payWindow() {
    if (!peerEnded) {
      endpoint.frames.windowUpdate(id, owed);
      receivable += owed;
      owed = 0;
    }
  }

  private void leaveIfOver() {
    if (peerEnded && isClosed()) {
      endpoint.remove(this);
    }
  }

  private void requireOpen() throws Http2Exception {
    if (peerEnded) {
      throw streamError(id, Http2Error.STREAM_CLOSED, "a frame after the end");
    }
  }

  /** A body that differs from its declared length would be framed wrongly on HTTP/1.1. */
  private void count(int bytes, boolean end) throws Http2Exception {
    if (bodyLeft >= 0) {
      if (end ? bytes != bodyLeft : bytes > bodyLeft) {
        windowReleased(bytes);
        throw streamError(id, Http2Error.PROTOCOL_ERROR, "a body not of its declared length");
      }
      bodyLeft -= bytes;
    }
  }

  /** Returns -1 if there is none. Lengths that are given twice must agree, and become one. */
  private long declaredLength(Http2Headers headers) throws Http2Exception {
    if (!headers.contains(HttpHeaderNames.CONTENT_LENGTH)) {
      return -1;
    }
    var values = headers.valueIterator(HttpHeaderNames.CONTENT_LENGTH);
    CharSequence text = values.next();
    boolean plain = !values.hasNext() && text.length() > 0 && text.length() <= MAX_LENGTH;
    long length = 0;
    for (int i = 0; plain && i < text.length(); i++) {
      plain = text.charAt(i) >= '0' && text.charAt(i) <= '9';
      length = 10 * length + text.charAt(i) - '0';
    }
    if (plain) {
      return length;
    }
    try {
      length =
          HttpUtil.normalizeAndGetContentLength(
              headers.getAll(HttpHeaderNames.CONTENT_LENGTH), false, true);
    } catch (IllegalArgumentException e) {
      throw streamError(id, Http2Error.PROTOCOL_ERROR, "a length that is not valid");
    }
    headers.setLong(HttpHeaderNames.CONTENT_LENGTH, length);
    return length;
  }
}
