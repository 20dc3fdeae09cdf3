package usher.proxy.relay.rig;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.DefaultHttp2HeadersDecoder;
import io.netty.handler.codec.http2.DefaultHttp2HeadersEncoder;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2HeadersEncoder;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** HTTP/2, frame by frame. As a server it allows 100 streams, like kube-apiserver. */
public final class Http2Peer extends Peer {
  private static final String PREFACE = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
  private static final int DATA = 0;
  private static final int HEADERS = 1;
  private static final int RESET = 3;
  private static final int SETTINGS = 4;
  private static final int PING = 6;
  private static final int GO_AWAY = 7;
  private static final int WINDOW_UPDATE = 8;
  private static final int CONTINUATION = 9;
  private static final int END_OR_ACK = 1;
  private static final int END_HEADERS = 4;
  private static final int FRAME_BYTES = 16 * 1024;
  private static final int WINDOW = 65_535;

  public final AtomicInteger pings = new AtomicInteger();
  public volatile boolean answersPings = true;
  public volatile boolean goAwayReceived;

  private final Map<Integer, FrameCall> calls = new ConcurrentHashMap<>();
  private final Object windows = new Object();
  private final DefaultHttp2HeadersEncoder encoder =
      new DefaultHttp2HeadersEncoder(Http2HeadersEncoder.NEVER_SENSITIVE, true);
  private final DefaultHttp2HeadersDecoder decoder =
      new DefaultHttp2HeadersDecoder(false, 8L << 20);
  private int connectionWindow = WINDOW;
  private int nextId = 1;
  private final Semaphore reading = new Semaphore(1);

  Http2Peer(Socket transport, Socket socket, Consumer<Call> onRequest) throws IOException {
    super(transport, socket, onRequest);
    ByteBuffer settings = ByteBuffer.allocate(12).putShort((short) 3).putInt(100);
    write(onRequest == null ? PREFACE : "");
    frame(SETTINGS, 0, 0, settings.putShort((short) 6).putInt(1 << 20).array());
    frame(WINDOW_UPDATE, 0, 0, ints(1 << 30));
  }

  @Override
  public Call open(String method, String target, boolean end, String... headers) {
    List<Map.Entry<String, String>> fields =
        Call.pairs(":method", method, ":scheme", "https", ":authority", "usher", ":path", target);
    fields.addAll(Call.pairs(headers));
    return open(fields, end);
  }

  /** Sends these very fields. */
  public synchronized Call open(List<Map.Entry<String, String>> fields, boolean end) {
    FrameCall call = new FrameCall(nextId);
    nextId += 2;
    headers(call.id, fields, end);
    if (isClosed()) {
      onClosed();
    }
    return call;
  }

  /** Says that this is the last stream that will be served. */
  public void goAwayAfter(Call last) {
    frame(GO_AWAY, 0, 0, ints(last == null ? 0 : ((FrameCall) last).id, 0));
  }

  public void reset(Call call, int code) {
    frame(RESET, 0, ((FrameCall) call).id, ints(code));
  }

  public void trailers(Call call, String... fields) {
    headers(((FrameCall) call).id, Call.pairs(fields), true);
  }

  @Override
  void read() throws IOException, Http2Exception {
    in.skipNBytes(onRequest == null ? 0 : PREFACE.length());
    ByteBuf block = Unpooled.buffer();
    boolean blockEnds = false;
    while (true) {
      reading.acquireUninterruptibly();
      reading.release();
      int lengthAndType = in.readInt();
      int flags = in.readUnsignedByte();
      int id = in.readInt();
      byte[] payload = new byte[lengthAndType >>> 8];
      in.readFully(payload);
      int type = lengthAndType & 0xff;
      if (type == HEADERS || type == CONTINUATION) {
        blockEnds = type == HEADERS ? (flags & END_OR_ACK) != 0 : blockEnds;
        block.writeBytes(payload);
        if ((flags & END_HEADERS) != 0) {
          headersRead(id, decoder.decodeHeaders(id, block), blockEnds);
          block.clear();
        }
      } else {
        frameRead(type, (flags & END_OR_ACK) != 0, calls.get(id), payload);
      }
    }
  }

  @Override
  void onClosed() {
    calls.values().forEach(call -> call.onEnd(Call.End.BROKEN));
    widen(null, 0);
  }

  private void headersRead(int id, Http2Headers headers, boolean end) {
    boolean fresh = !calls.containsKey(id);
    FrameCall call = fresh ? new FrameCall(id) : calls.get(id);
    List<Map.Entry<String, String>> fields = new ArrayList<>();
    headers.forEach(h -> fields.add(Map.entry(h.getKey().toString(), h.getValue().toString())));
    call.onHeaders(fields);
    if (end) {
      call.onEnd(Call.End.CLEAN);
    }
    if (fresh) {
      onRequest.accept(call);
    }
  }

  private void frameRead(int type, boolean flagged, FrameCall call, byte[] payload) {
    if (type == DATA) {
      call.onData(payload);
      call.owed.addAndGet(payload.length);
      if (flagged) {
        call.onEnd(Call.End.CLEAN);
      } else if (!call.paused && call.owed.get() > WINDOW / 2) {
        call.repay();
      }
    } else if (type == RESET && call != null) {
      call.onEnd(Call.End.BROKEN);
      widen(call, 0);
    } else if (type == SETTINGS && !flagged) {
      frame(SETTINGS, END_OR_ACK, 0, new byte[0]);
    } else if (type == PING && !flagged) {
      pings.incrementAndGet();
      if (answersPings) {
        frame(PING, END_OR_ACK, 0, payload);
      }
    } else if (type == GO_AWAY) {
      goAwayReceived = true;
    } else if (type == WINDOW_UPDATE) {
      widen(call, ByteBuffer.wrap(payload).getInt());
    }
  }

  private void widen(FrameCall call, int bytes) {
    synchronized (windows) {
      if (call == null) {
        connectionWindow += bytes;
      } else {
        call.window += bytes;
      }
      windows.notifyAll();
    }
  }

  private synchronized void headers(int id, List<Map.Entry<String, String>> fields, boolean end) {
    Http2Headers headers = new DefaultHttp2Headers(false);
    fields.forEach(field -> headers.add(field.getKey(), field.getValue()));
    ByteBuf block = Unpooled.buffer();
    try {
      encoder.encodeHeaders(id, headers, block);
    } catch (Http2Exception e) {
      throw new AssertionError(e);
    }
    ByteBuf frames = Unpooled.buffer();
    for (int type = HEADERS; block.isReadable(); type = CONTINUATION) {
      int length = Math.min(FRAME_BYTES, block.readableBytes());
      int flags = length == block.readableBytes() ? END_HEADERS : 0;
      frames.writeMedium(length).writeByte(type);
      frames.writeByte(type == HEADERS && end ? flags | END_OR_ACK : flags).writeInt(id);
      frames.writeBytes(block, length);
    }
    write(ByteBufUtil.getBytes(frames));
  }

  private void frame(int type, int flags, int id, byte[] payload) {
    ByteBuffer frame = ByteBuffer.allocate(9 + payload.length).putInt(payload.length << 8 | type);
    write(frame.put((byte) flags).putInt(id).put(payload).array());
  }

  private static byte[] ints(int... values) {
    ByteBuffer bytes = ByteBuffer.allocate(4 * values.length);
    Arrays.stream(values).forEach(bytes::putInt);
    return bytes.array();
  }

  private final class FrameCall extends Call {
    final int id;
    final AtomicInteger owed = new AtomicInteger();
    int window = WINDOW;

    FrameCall(int id) {
      super(Http2Peer.this);
      this.id = id;
      calls.put(id, this);
    }

    @Override
    public Call respond(int status, String... headers) {
      List<Map.Entry<String, String>> fields = pairs(":status", "" + status);
      fields.addAll(pairs(headers));
      Http2Peer.this.headers(id, fields, false);
      return this;
    }

    /** Waits for window, and gives up if the stream is cancelled. */
    @Override
    public Call send(byte[] bytes) {
      for (int at = 0, count;
          at < bytes.length && (count = take(bytes.length - at)) > 0;
          at += count) {
        frame(DATA, 0, id, Arrays.copyOfRange(bytes, at, at + count));
      }
      return this;
    }

    @Override
    public Call end() {
      frame(DATA, END_OR_ACK, id, new byte[0]);
      return this;
    }

    @Override
    public void reset() {
      frame(RESET, 0, id, ints(8));
    }

    @Override
    public Call resume() {
      paused = false;
      repay();
      return this;
    }

    void repay() {
      int bytes = owed.getAndSet(0);
      if (bytes > 0) {
        frame(WINDOW_UPDATE, 0, id, ints(bytes));
      }
    }

    private int take(int wanted) {
      synchronized (windows) {
        try {
          while (Math.min(window, connectionWindow) == 0 && !isCancelled()) {
            windows.wait();
          }
        } catch (InterruptedException e) {
          throw new AssertionError(e);
        }
        int count = Math.min(Math.min(wanted, FRAME_BYTES), Math.min(window, connectionWindow));
        window -= count;
        connectionWindow -= count;
        return isCancelled() ? 0 : count;
      }
    }
  }

  /** Allows any amount, and leaves it in the socket until the result is run. */
  public Runnable stopReading() {
    reading.acquireUninterruptibly();
    frame(SETTINGS, 0, 0, ByteBuffer.allocate(6).putShort((short) 4).putInt(1 << 30).array());
    return reading::release;
  }
}
