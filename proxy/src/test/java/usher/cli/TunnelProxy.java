package usher.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import usher.lab.Ports;
import usher.proxy.relay.rig.Acceptor;

/** An HTTP proxy that connects everyone to one loopback port, and notes what they asked for. */
final class TunnelProxy implements AutoCloseable {
  final List<String> requests = new CopyOnWriteArrayList<>();

  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Acceptor acceptor;

  TunnelProxy(int serverPort) throws IOException {
    acceptor =
        new Acceptor(
            new ServerSocket(0, 50, Ports.address(0).getAddress()),
            client -> threads.submit(() -> tunnel(client, serverPort)));
  }

  int port() {
    return acceptor.address().getPort();
  }

  private long tunnel(Socket client, int serverPort) throws IOException {
    try (client;
        Socket server = new Socket(client.getLocalAddress(), serverPort)) {
      StringBuilder head = new StringBuilder();
      for (int next;
          head.indexOf("\r\n\r\n") < 0 && (next = client.getInputStream().read()) >= 0; ) {
        head.append((char) next);
      }
      requests.add(head.toString());
      client.getOutputStream().write("HTTP/1.1 200 OK\r\n\r\n".getBytes(ISO_8859_1));
      threads.submit(() -> server.getInputStream().transferTo(client.getOutputStream()));
      return client.getInputStream().transferTo(server.getOutputStream());
    }
  }

  @Override
  public void close() {
    acceptor.close();
    threads.shutdownNow();
  }
}
