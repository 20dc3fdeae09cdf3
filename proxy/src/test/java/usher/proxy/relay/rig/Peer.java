package usher.proxy.relay.rig;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.security.cert.X509Certificate;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSocket;

/**
 * One end of a connection, as client or server, on a blocking socket. It shares no code with
 * usher's own HTTP, and sends whatever a test tells it to.
 */
public abstract class Peer implements AutoCloseable {
  /** The versions of HTTP. */
  public enum Version {
    HTTP1("http/1.1"),
    HTTP2("h2");

    final String protocol;

    Version(String protocol) {
      this.protocol = protocol;
    }
  }

  public final Socket socket;
  final DataInputStream in;

  /** Null for a client. */
  final Consumer<Call> onRequest;

  private final Socket transport;
  private final Object writing = new Object();
  private volatile boolean closed;

  Peer(Socket transport, Socket socket, Consumer<Call> onRequest) throws IOException {
    this.transport = transport;
    this.socket = socket;
    this.in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    this.onRequest = onRequest;
    transport.setTcpNoDelay(true);
  }

  static Peer start(Socket transport, Socket socket, Consumer<Call> onRequest) throws IOException {
    boolean http2 = socket instanceof SSLSocket tls && "h2".equals(tls.getApplicationProtocol());
    Peer peer =
        http2
            ? new Http2Peer(transport, socket, onRequest)
            : new Http1Peer(transport, socket, onRequest);
    Rig.background(peer::readUntilClosed);
    return peer;
  }

  /** Sends a request's head. Headers are names and values in turn. */
  public abstract Call open(String method, String target, boolean end, String... headers);

  public Call get(String target, String... headers) {
    return open("GET", target, true, headers);
  }

  /** Sends JSON, with its length. */
  public Call request(String method, String target, String json, String... headers) {
    String[] framing = {
      "content-type", "application/json", "content-length", "" + json.getBytes(UTF_8).length
    };
    String[] all = Stream.concat(Stream.of(headers), Stream.of(framing)).toArray(String[]::new);
    return open(method, target, false, all).send(json).end();
  }

  public Version version() {
    return this instanceof Http2Peer ? Version.HTTP2 : Version.HTTP1;
  }

  /** The other side's, or null. */
  public X509Certificate certificate() {
    try {
      return (X509Certificate) ((SSLSocket) socket).getSession().getPeerCertificates()[0];
    } catch (SSLPeerUnverifiedException none) {
      return null;
    }
  }

  public boolean isClosed() {
    return closed;
  }

  /** Ends the output in TCP alone, with no goodbye in TLS. */
  public void shutDownTransport() throws IOException {
    transport.shutdownOutput();
  }

  /** Drops the connection, as a process that dies does. */
  @Override
  public void close() {
    try {
      transport.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public void write(String bytes) {
    write(bytes.getBytes(ISO_8859_1));
  }

  /** A failed write is left for the reader to notice. */
  void write(byte[] bytes) {
    synchronized (writing) {
      try {
        socket.getOutputStream().write(bytes);
      } catch (IOException gone) {
        // The reader sees the same, after it has taken what came first.
      }
    }
  }

  abstract void read() throws Exception;

  abstract void onClosed();

  private void readUntilClosed() {
    try {
      read();
    } catch (Exception gone) {
      close();
    } finally {
      closed = true;
      onClosed();
    }
  }
}
