package usher.relay;

import java.net.InetSocketAddress;
import java.util.List;
import java.util.function.Supplier;
import usher.credentials.CertifiedKey;
import usher.identity.ClusterAuthentication;

/**
 * How the relay listens. Each supplier gives the same instance until it changes, and never blocks.
 *
 * @param proxyProtocolFrom the balancers that may state a client's address
 */
public record RelayOptions(
    InetSocketAddress address,
    Supplier<CertifiedKey> certificate,
    Supplier<ClusterAuthentication> authentication,
    List<IpNetwork> proxyProtocolFrom,
    Limits limits,
    Observers observers) {

  public RelayOptions(
      InetSocketAddress address,
      Supplier<CertifiedKey> certificate,
      Supplier<ClusterAuthentication> authentication,
      List<IpNetwork> proxyProtocolFrom,
      Limits limits) {
    this(address, certificate, authentication, proxyProtocolFrom, limits, Observers.NONE);
  }
}
