package usher.proxy.http;

import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.OpenSsl;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import javax.net.ssl.SSLException;

/** Whose TLS both legs use. */
public enum TlsProvider {
  /** Takes every key and certificate that Go does. */
  JDK(SslProvider.JDK),

  /** Has cheaper handshakes, but refuses Ed25519, P-521 and a keyUsage without digitalSignature. */
  BORINGSSL(SslProvider.OPENSSL);

  // The JDK has no other way to set these, and reads them once, before its first handshake.
  static {
    // The listener has one certificate, and would refuse a name with an underscore.
    System.setProperty("jdk.tls.server.disableExtensions", "server_name");
    // For a certificate with thousands of groups, or a server that names hundreds of CAs.
    System.setProperty("jdk.tls.maxHandshakeMessageSize", "65536");
    System.setProperty("jdk.tls.rejectClientInitiatedRenegotiation", "true");
  }

  private final SslProvider engine;

  TlsProvider(SslProvider engine) {
    this.engine = engine;
  }

  public boolean isAvailable() {
    return this == JDK || OpenSsl.isAvailable();
  }

  /** Offers these application protocols, best first. */
  public SslContext build(SslContextBuilder builder, String... protocols) throws SSLException {
    return builder
        .sslProvider(engine)
        .protocols("TLSv1.3", "TLSv1.2")
        .applicationProtocolConfig(
            new ApplicationProtocolConfig(
                ApplicationProtocolConfig.Protocol.ALPN,
                ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
                ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT,
                protocols))
        .build();
  }
}
