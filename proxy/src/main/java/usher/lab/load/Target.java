package usher.lab.load;

import static usher.lab.LabException.orFail;

import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import java.net.InetSocketAddress;
import java.net.URI;
import java.security.cert.X509Certificate;
import usher.lab.Ports;

/**
 * Where load goes: always a port on loopback.
 *
 * @param streamWindow what it may send on one stream before that has been read
 */
public record Target(URI url, SslContext tls, int streamWindow) {
  static final ApplicationProtocolConfig HTTP2_ONLY =
      new ApplicationProtocolConfig(
          ApplicationProtocolConfig.Protocol.ALPN,
          ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
          ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT,
          ApplicationProtocolNames.HTTP_2);

  private static final int CLIENT_GO_WINDOW = 4 << 20;

  public static Target of(URI url, X509Certificate certificateAuthority) {
    SslContextBuilder tls =
        SslContextBuilder.forClient()
            .trustManager(certificateAuthority)
            .applicationProtocolConfig(HTTP2_ONLY);
    return new Target(url, orFail("cannot set up TLS", tls::build), CLIENT_GO_WINDOW);
  }

  InetSocketAddress address() {
    return Ports.address(url.getPort());
  }

  SslHandler tls(ByteBufAllocator allocator) {
    return tls.newHandler(allocator, Ports.LOOPBACK, url.getPort());
  }
}
