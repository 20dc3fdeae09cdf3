package usher.proxy.relay.rig;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;

/** HTTP/1.1, with pipelining and upgrades. */
public final class Http1Peer extends Peer {
  private final Queue<LineCall> unanswered = new ConcurrentLinkedQueue<>();
  private volatile LineCall current;

  Http1Peer(Socket transport, Socket socket, Consumer<Call> onRequest) throws IOException {
    super(transport, socket, onRequest);
  }

  @Override
  public Call open(String method, String target, boolean end, String... headers) {
    LineCall call = expect(method.equals("HEAD"));
    call.head(method + " " + target + " HTTP/1.1\r\nHost: usher", end, headers);
    return call;
  }

  /** Sends these very bytes, and returns the next response. */
  public Call raw(String request) {
    Call call = expect(false);
    write(request);
    return call;
  }

  private LineCall expect(boolean headOnly) {
    LineCall call = new LineCall();
    call.headOnly = headOnly;
    unanswered.add(call);
    if (isClosed()) {
      onClosed();
    }
    return call;
  }

  @Override
  void read() throws IOException, InterruptedException {
    while (true) {
      String[] start = line().split(" ", 3);
      List<Map.Entry<String, String>> fields = new ArrayList<>();
      if (onRequest == null) {
        fields.add(Map.entry(":status", start[1]));
      } else {
        fields.addAll(List.of(Map.entry(":method", start[0]), Map.entry(":path", start[1])));
      }
      fields.addAll(fields());
      LineCall call = onRequest == null ? unanswered.element() : new LineCall();
      call.onHeaders(fields);
      if (!call.hasHeaders()) {
        continue;
      }
      current = call;
      if (onRequest == null) {
        unanswered.remove();
      } else {
        call.headOnly = start[0].equals("HEAD");
        onRequest.accept(call);
      }
      if (onRequest == null ? start[1].equals("101") : call.header("upgrade") != null) {
        call.chunked = false;
        call.tunnel |= onRequest == null;
        copy(call, Long.MAX_VALUE);
        call.onEnd(Call.End.CLEAN);
        return;
      }
      readBody(call);
      call.onEnd(Call.End.CLEAN);
    }
  }

  @Override
  void onClosed() {
    unanswered.forEach(call -> call.onEnd(Call.End.BROKEN));
    if (current != null) {
      current.onEnd(Call.End.BROKEN);
    }
  }

  private void readBody(LineCall call) throws IOException, InterruptedException {
    if (call.headOnly || "204".equals(call.header(":status"))) {
      return;
    }
    if (call.header("transfer-encoding") != null) {
      for (long size; (size = Long.parseLong(line(), 16)) > 0; line()) {
        copyExactly(call, size);
      }
      List<Map.Entry<String, String>> trailers = fields();
      if (!trailers.isEmpty()) {
        call.onHeaders(trailers);
      }
    } else if (call.header("content-length") != null) {
      copyExactly(call, Long.parseLong(call.header("content-length")));
    } else if (onRequest == null) {
      copy(call, Long.MAX_VALUE);
    }
  }

  private void copyExactly(LineCall call, long size) throws IOException, InterruptedException {
    if (copy(call, size) < size) {
      throw new EOFException();
    }
  }

  private long copy(LineCall call, long most) throws IOException, InterruptedException {
    byte[] buffer = new byte[16 * 1024];
    long copied = 0;
    while (copied < most) {
      call.awaitResume();
      int count = in.read(buffer, 0, (int) Math.min(buffer.length, most - copied));
      if (count < 0) {
        break;
      }
      call.onData(Arrays.copyOf(buffer, count));
      copied += count;
    }
    return copied;
  }

  private List<Map.Entry<String, String>> fields() throws IOException {
    List<Map.Entry<String, String>> fields = new ArrayList<>();
    for (String line = line(); !line.isEmpty(); line = line()) {
      String[] parts = line.split(":", 2);
      fields.add(Map.entry(parts[0].toLowerCase(Locale.ROOT), parts[1].strip()));
    }
    return fields;
  }

  private String line() throws IOException {
    StringBuilder line = new StringBuilder();
    for (int c = in.readUnsignedByte(); c != '\n'; c = in.readUnsignedByte()) {
      line.append((char) c);
    }
    return line.substring(0, line.length() - 1);
  }

  private final class LineCall extends Call {
    volatile boolean headOnly;
    volatile boolean chunked;
    volatile boolean tunnel;

    LineCall() {
      super(Http1Peer.this);
    }

    void head(String start, boolean bodiless, String... headers) {
      StringBuilder head = new StringBuilder(start).append("\r\n");
      for (int i = 0; i < headers.length; i += 2) {
        head.append(headers[i]).append(": ").append(headers[i + 1]).append("\r\n");
      }
      chunked = !bodiless && !List.of(headers).contains("content-length");
      write(head + (chunked ? "transfer-encoding: chunked\r\n\r\n" : "\r\n"));
    }

    @Override
    public Call respond(int status, String... headers) {
      tunnel |= status == 101;
      head("HTTP/1.1 " + status + " X", status < 200 || headOnly, headers);
      return this;
    }

    @Override
    public Call send(byte[] bytes) {
      if (!chunked) {
        write(bytes);
      } else if (bytes.length > 0) {
        write(Integer.toHexString(bytes.length) + "\r\n" + new String(bytes, ISO_8859_1) + "\r\n");
      }
      return this;
    }

    @Override
    public Call end() {
      try {
        if (tunnel) {
          socket.shutdownOutput();
        } else if (chunked) {
          write("0\r\n\r\n");
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      return this;
    }

    @Override
    public void reset() {
      close();
    }

    @Override
    public synchronized Call resume() {
      paused = false;
      notifyAll();
      return this;
    }

    synchronized void awaitResume() throws InterruptedException {
      while (paused) {
        wait();
      }
    }
  }
}
