package usher.proxy.relay.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class AcceptorTest {
  @Test
  void aConnectionThatSlipsInAsTheListenerClosesIsClosedWithIt() throws IOException {
    Socket late = new Socket();
    new Acceptor(new LateListener(late), socket -> {}).close();
    assertThat(late.isClosed()).isTrue();
  }

  /** Accepts once more after it is closed, when its closer has stopped to wait. */
  private static final class LateListener extends ServerSocket {
    private final CompletableFuture<Thread> closer = new CompletableFuture<>();
    private Socket late;

    LateListener(Socket late) throws IOException {
      this.late = late;
    }

    @Override
    public void close() {
      closer.complete(Thread.currentThread());
    }

    @Override
    public Socket accept() throws IOException {
      if (late == null) {
        throw new SocketException("closed");
      }
      Thread closing = closer.join();
      Rig.until(() -> closing.getState() == Thread.State.WAITING);
      Socket accepted = late;
      late = null;
      return accepted;
    }
  }
}
