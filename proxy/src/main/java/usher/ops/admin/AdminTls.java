package usher.ops.admin;

import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelHandler;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.OptionalSslHandler;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.util.function.Supplier;
import javax.net.ssl.SSLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import usher.files.credentials.CertifiedKey;
import usher.proxy.http.PeerCheck;
import usher.proxy.http.SingleKey;
import usher.proxy.http.TlsProvider;

/** The admin port's TLS, which follows its certificate. The admin thread's, once it is made. */
public final class AdminTls {
  private static final Logger log = LoggerFactory.getLogger(AdminTls.class);

  private final Supplier<CertifiedKey> certificate;
  private final boolean required;
  private CertifiedKey seen;
  private SslContext context;

  /** Unless it is required, the port takes plain HTTP as well. */
  public AdminTls(Supplier<CertifiedKey> certificate, boolean required) throws SSLException {
    this.required = required;
    this.certificate = certificate;
    this.seen = certificate.get();
    this.context = build(seen);
  }

  ChannelHandler newHandler(ByteBufAllocator allocator) {
    CertifiedKey present = certificate.get();
    if (!present.equals(seen)) {
      seen = present;
      try {
        context = build(present);
      } catch (SSLException e) {
        log.warn("Keeping the last admin certificate, as the new one fails: {}", e.getMessage());
      }
    }
    return required ? context.newHandler(allocator) : new OptionalSslHandler(context);
  }

  private static SslContext build(CertifiedKey key) throws SSLException {
    SslContextBuilder builder =
        SslContextBuilder.forServer(new SingleKey(key))
            .trustManager(PeerCheck.NONE)
            .sessionCacheSize(AdminServer.MAX_CONNECTIONS);
    return TlsProvider.JDK.build(builder, ApplicationProtocolNames.HTTP_1_1);
  }
}
