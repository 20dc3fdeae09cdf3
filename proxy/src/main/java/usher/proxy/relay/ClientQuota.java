package usher.proxy.relay;

import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * What one connection and its address hold of the limits that all share, and so how far into each
 * it may go. The last quarter is for connections that hold little, and the last tenth for those
 * whose address does too: a flood from behind a shared address leaves its neighbours some room.
 * Owned by the connection's event loop.
 */
final class ClientQuota {
  static final double HEAVY_SHARE = 0.75;

  private static final double NEIGHBOUR_SHARE = 0.9;
  private static final int LITTLE_BYTES = 32 * 1024;
  private static final int FEW_EXCHANGES = 64;
  private static final int CONNECTIONS_WORTH = 16;

  private final Map<String, Address> addresses;
  private final String name;
  private final Address address;
  private long bytes;
  private int exchanges;

  /** The sum over an address's connections, on whichever loops. */
  static final class Address {
    private final AtomicLong bytes = new AtomicLong();
    private final AtomicInteger exchanges = new AtomicInteger();
    private int connections;
  }

  /** The map must be a concurrent one, whose computations guard the count of connections. */
  ClientQuota(Map<String, Address> addresses, String name) {
    this.addresses = addresses;
    this.name = name;
    this.address =
        addresses.compute(
            name,
            (key, known) -> {
              Address joined = known == null ? new Address() : known;
              joined.connections++;
              return joined;
            });
  }

  void addBytes(long change) {
    bytes += change;
    address.bytes.addAndGet(change);
  }

  void addExchanges(int change) {
    exchanges += change;
    address.exchanges.addAndGet(change);
  }

  double shareOfBytes() {
    return share(bytes, address.bytes.get(), LITTLE_BYTES);
  }

  double shareOfExchanges() {
    return share(exchanges, address.exchanges.get(), FEW_EXCHANGES);
  }

  void close() {
    addresses.computeIfPresent(name, (key, known) -> --known.connections == 0 ? null : known);
  }

  private static double share(long byConnection, long byAddress, long little) {
    if (byConnection > little) {
      return HEAVY_SHARE;
    }
    return byAddress > little * CONNECTIONS_WORTH ? NEIGHBOUR_SHARE : 1.0;
  }
}
