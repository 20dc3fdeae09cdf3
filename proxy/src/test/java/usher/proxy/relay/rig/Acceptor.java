package usher.proxy.relay.rig;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** Takes a listener's connections, on a thread of its own, and is truly gone once closed. */
public final class Acceptor implements AutoCloseable {
  private final ServerSocket listener;
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();
  private final CompletableFuture<Void> ended;

  /** The taker must not block. */
  public Acceptor(ServerSocket listener, Consumer<Socket> taker) {
    this.listener = listener;
    ended = Rig.background(() -> acceptAll(taker));
  }

  public InetSocketAddress address() {
    return (InetSocketAddress) listener.getLocalSocketAddress();
  }

  /**
   * Open connections carry on. The kernel keeps a closed port open until the thread that waits on
   * it has run again, which on a busy machine is long enough to let one more client in.
   */
  public void stopListening() {
    try {
      listener.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    ended.join();
  }

  @Override
  public void close() {
    stopListening();
    try {
      for (Socket socket : sockets) {
        socket.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void acceptAll(Consumer<Socket> taker) {
    try {
      while (true) {
        Socket socket = listener.accept();
        sockets.add(socket);
        taker.accept(socket);
      }
    } catch (IOException closed) {
      // That is how stopListening() ends this thread.
    }
  }
}
