package usher.lab;

import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** Finds loopback ports for child processes to listen on. */
public final class Ports {
  public static final String LOOPBACK = "127.0.0.1";

  // Below the ephemeral range, so that no outgoing connection takes a port while its server
  // starts or restarts.
  private static final int FIRST = 20_000;
  private static final int LAST = 32_767;

  private static final Set<Integer> handedOut = ConcurrentHashMap.newKeySet();

  private Ports() {}

  public static int free() {
    for (int attempt = 0; attempt < 1000; attempt++) {
      int port = ThreadLocalRandom.current().nextInt(FIRST, LAST);
      if (handedOut.add(port) && canListen(port)) {
        return port;
      }
    }
    throw new LabException("no free port on " + LOOPBACK + " from " + FIRST + " to " + LAST);
  }

  public static URI freeUrl(String scheme) {
    return URI.create(scheme + "://" + LOOPBACK + ":" + free());
  }

  public static InetSocketAddress address(int port) {
    return new InetSocketAddress(NetUtil.createInetAddressFromIpAddressString(LOOPBACK), port);
  }

  private static boolean canListen(int port) {
    try (ServerSocket socket = new ServerSocket()) {
      socket.bind(address(port));
      return true;
    } catch (IOException taken) {
      return false;
    }
  }
}
