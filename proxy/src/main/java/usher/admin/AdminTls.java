package usher.admin;

import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import java.util.function.Supplier;
import javax.net.ssl.SSLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import usher.credentials.CertifiedKey;
import usher.wire.Sockets;

/** The admin port's TLS, which follows its certificate. The admin thread's, once it is made. */
public final class AdminTls {
  private static final Logger log = LoggerFactory.getLogger(AdminTls.class);

  private final Supplier<CertifiedKey> certificate;
  private CertifiedKey seen;
  private SslContext context;

  public AdminTls(Supplier<CertifiedKey> certificate) throws SSLException {
    this.certificate = certificate;
    this.seen = certificate.get();
    this.context = build(seen);
  }

  SslHandler newHandler(ByteBufAllocator allocator) {
    CertifiedKey present = certificate.get();
    if (!present.equals(seen)) {
      seen = present;
      try {
        context = build(present);
      } catch (SSLException e) {
        log.warn("Keeping the last admin certificate, as the new one fails: {}", e.getMessage());
      }
    }
    return context.newHandler(allocator);
  }

  private static SslContext build(CertifiedKey key) throws SSLException {
    return SslContextBuilder.forServer(key.key(), key.chain())
        .keyStoreType(Sockets.KEY_STORE)
        .sessionCacheSize(AdminServer.MAX_CONNECTIONS)
        .build();
  }
}
