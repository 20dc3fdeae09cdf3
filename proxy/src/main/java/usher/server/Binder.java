package usher.server;

import java.io.IOException;
import java.net.InetSocketAddress;
import usher.config.Address;

/** Starts something that listens. */
interface Binder<T> {
  T bind(InetSocketAddress address) throws IOException;

  /** A failure names the setting. */
  static <T> T bind(String setting, Address address, Binder<T> binder) throws IOException {
    InetSocketAddress resolved = address.resolve();
    try {
      return binder.bind(resolved);
    } catch (IOException e) {
      throw new IOException(
          "cannot listen on " + address + " (" + setting + "): " + e.getMessage(), e);
    }
  }
}
