package usher.proxy.relay;

import java.net.InetSocketAddress;
import java.util.List;
import java.util.function.Supplier;
import usher.files.credentials.CertifiedKey;
import usher.files.credentials.IpNetwork;
import usher.proxy.identity.CallerTrust;
import usher.proxy.identity.ReviewTrouble;

/**
 * How the relay listens. Each supplier gives the same instance until it changes, and never blocks.
 *
 * @param proxyProtocolFrom the balancers that may state a client's address
 */
public record RelayOptions(
    InetSocketAddress address,
    Supplier<CertifiedKey> certificate,
    Supplier<CallerTrust> authentication,
    List<IpNetwork> proxyProtocolFrom,
    RelayLimits limits,
    Observers observers,
    ReviewTrouble reviews) {}
