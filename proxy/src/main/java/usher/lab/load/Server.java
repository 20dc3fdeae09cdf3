package usher.lab.load;

import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.AsciiString;
import java.net.InetSocketAddress;
import java.net.URI;
import java.security.cert.X509Certificate;
import javax.net.ssl.SSLException;
import usher.lab.LabException;
import usher.lab.Ports;

/** Where load goes: always a port on loopback. */
public final class Server {
  static final ApplicationProtocolConfig HTTP2_ONLY =
      new ApplicationProtocolConfig(
          ApplicationProtocolConfig.Protocol.ALPN,
          ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
          ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT,
          ApplicationProtocolNames.HTTP_2);

  private final InetSocketAddress address;
  private final AsciiString authority;
  private final SslContext tls;

  public Server(URI url, X509Certificate certificateAuthority) {
    address = Ports.address(url.getPort());
    authority = new AsciiString(url.getAuthority());
    try {
      tls =
          SslContextBuilder.forClient()
              .trustManager(certificateAuthority)
              .applicationProtocolConfig(HTTP2_ONLY)
              .build();
    } catch (SSLException e) {
      throw new LabException("cannot set up TLS", e);
    }
  }

  InetSocketAddress address() {
    return address;
  }

  AsciiString authority() {
    return authority;
  }

  SslHandler tls(ByteBufAllocator allocator) {
    return tls.newHandler(allocator, Ports.LOOPBACK, address.getPort());
  }
}
