package usher.proxy.relay.rig;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.function.BooleanSupplier;

/** A TCP proxy on loopback, which can open with a handshake of its own and can cut connections. */
public final class Middleman implements AutoCloseable {
  /** What is said before the bytes are passed on. */
  public interface Greeting {
    void exchange(Socket client) throws IOException;
  }

  /** Asked before each read is passed on, in either direction. */
  public volatile BooleanSupplier cuts = () -> false;

  private final Acceptor acceptor;

  public Middleman(InetSocketAddress server) throws IOException {
    this(new ServerSocket(0, 1024, InetAddress.getLoopbackAddress()), server, client -> {});
  }

  public Middleman(ServerSocket listener, InetSocketAddress server, Greeting greeting) {
    acceptor =
        new Acceptor(listener, client -> Rig.background(() -> join(client, server, greeting)));
  }

  public InetSocketAddress address() {
    return acceptor.address();
  }

  @Override
  public void close() {
    acceptor.close();
  }

  private void join(Socket client, InetSocketAddress address, Greeting greeting) {
    try {
      greeting.exchange(client);
      Socket server = new Socket(address.getAddress(), address.getPort());
      Rig.background(() -> pump(server, client));
      pump(client, server);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void pump(Socket from, Socket to) {
    try (from;
        to) {
      to.setTcpNoDelay(true);
      InputStream in = from.getInputStream();
      byte[] buffer = new byte[16 * 1024];
      for (int count; (count = in.read(buffer)) > 0 && !cuts.getAsBoolean(); ) {
        to.getOutputStream().write(buffer, 0, count);
      }
    } catch (IOException gone) {
      // Closing both is all there is to do.
    }
  }
}
