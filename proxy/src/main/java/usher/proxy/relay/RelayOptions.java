package usher.proxy.relay;

import java.net.InetSocketAddress;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import usher.files.credentials.CertifiedKey;
import usher.files.credentials.IpNetwork;
import usher.proxy.http.TlsProvider;

/**
 * How the relay listens. The certificate is the same instance until it changes, and never blocks.
 *
 * @param proxyProtocolFrom the balancers that may state a client's address
 * @param listeners makes the listener of a request from this address
 */
public record RelayOptions(
    InetSocketAddress address,
    Supplier<CertifiedKey> certificate,
    TlsProvider tls,
    List<IpNetwork> proxyProtocolFrom,
    RelayLimits limits,
    Function<String, RequestListener> listeners) {}
