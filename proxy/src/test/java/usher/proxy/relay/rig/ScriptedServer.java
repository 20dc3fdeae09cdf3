package usher.proxy.relay.rig;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;

/**
 * An upstream that a test plays by hand. Requests wait for {@link #next} unless a script is set.
 * Reviews are answered: the token {@code NAME-token} is the user NAME, and any other gets a 401.
 */
public final class ScriptedServer implements AutoCloseable {
  public final List<Peer> connections = new CopyOnWriteArrayList<>();
  public final BlockingQueue<Call> requests = new LinkedBlockingQueue<>();
  public volatile Consumer<Call> script;
  public volatile Consumer<Call> reviews = ScriptedServer::review;
  public volatile SSLContext tls = Tls.context(Rig.AUTHORITY.certificate(), Rig.SERVING);

  /** Accepts connections and then says nothing, as a frozen process does. */
  public volatile boolean frozen;

  /** If false, a client that offers only HTTP/1.1 is told no protocol. */
  public volatile boolean agreesToHttp1 = true;

  private final Acceptor acceptor;
  private final Peer.Version best;

  public ScriptedServer(Peer.Version best) {
    this(best, new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
  }

  public ScriptedServer(Peer.Version best, InetSocketAddress address) {
    this.best = best;
    try {
      acceptor =
          new Acceptor(new ServerSocket(address.getPort(), 1024, address.getAddress()), this::take);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public InetSocketAddress address() {
    return acceptor.address();
  }

  public URI url() {
    return Rig.url(address());
  }

  public Call next() {
    try {
      Call call = requests.poll(Rig.TIMEOUT.toSeconds(), TimeUnit.SECONDS);
      if (call == null) {
        throw new AssertionError("no request reached the server");
      }
      return call;
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  public static void review(Call call) {
    String token = String.valueOf(call.header("authorization"));
    call.awaitEnd();
    if (token.endsWith("-token")) {
      String name = token.substring("Bearer ".length(), token.length() - "-token".length());
      call.reply(201, "{\"status\":{\"userInfo\":{\"username\":\"" + name + "\"}}}");
    } else {
      call.reply(401, "{}");
    }
  }

  /** Open connections carry on. */
  public void stopListening() {
    acceptor.stopListening();
  }

  @Override
  public void close() {
    acceptor.close();
  }

  private void take(Socket socket) {
    if (!frozen) {
      Rig.background(() -> serve(socket));
    }
  }

  private void serve(Socket transport) {
    try {
      transport.setTcpNoDelay(true);
      if (tls == null) {
        connections.add(Peer.start(transport, transport, this::dispatch));
        return;
      }
      SSLSocket socket = (SSLSocket) tls.getSocketFactory().createSocket(transport, null, true);
      SSLParameters parameters = socket.getSSLParameters();
      parameters.setWantClientAuth(true);
      parameters.setApplicationProtocols(new String[] {best.protocol, "http/1.1"});
      socket.setSSLParameters(parameters);
      if (!agreesToHttp1) {
        socket.setHandshakeApplicationProtocolSelector(
            (own, offered) -> offered.contains("h2") ? "h2" : "");
      }
      socket.startHandshake();
      connections.add(Peer.start(transport, socket, this::dispatch));
    } catch (IOException refused) {
      // Some tests are about handshakes that fail.
    }
  }

  private void dispatch(Call call) {
    Consumer<Call> player = call.target().endsWith("reviews") ? reviews : script;
    if (player == null) {
      requests.add(call);
    } else {
      Rig.background(() -> player.accept(call));
    }
  }
}
