package usher.proxy.upstream;

import java.net.InetAddress;
import java.net.UnknownHostException;

/** Looks a name up, and may block. */
@FunctionalInterface
public interface Resolver {
  InetAddress[] resolve(String host) throws UnknownHostException;
}
