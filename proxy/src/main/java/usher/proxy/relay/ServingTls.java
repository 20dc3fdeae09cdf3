package usher.proxy.relay;

import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import javax.net.ssl.SSLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import usher.files.credentials.CertifiedKey;
import usher.proxy.http.PeerCheck;
import usher.proxy.http.SingleKey;
import usher.proxy.http.TlsProvider;

/** The listener's TLS, rebuilt off the event loops when its certificate changes. Thread-safe. */
final class ServingTls {
  private static final Logger log = LoggerFactory.getLogger(ServingTls.class);
  private static final int CACHED_SESSIONS = 1024;

  private final Supplier<CertifiedKey> certificate;
  private final TlsProvider provider;
  private CertifiedKey seen;
  private CompletableFuture<SslContext> context;

  ServingTls(Supplier<CertifiedKey> certificate, TlsProvider provider) throws SSLException {
    this.provider = provider;
    this.certificate = certificate;
    this.seen = certificate.get();
    this.context = CompletableFuture.completedFuture(build(seen, provider));
  }

  /** Is complete at once, but for a moment after a change. It never fails. */
  synchronized CompletableFuture<SslContext> context() {
    CertifiedKey present = certificate.get();
    if (!present.equals(seen)) {
      seen = present;
      context = context.thenApplyAsync(last -> rebuild(present, last));
    }
    return context;
  }

  private SslContext rebuild(CertifiedKey key, SslContext last) {
    try {
      return build(key, provider);
    } catch (SSLException | RuntimeException e) {
      log.warn("Keeping the last serving certificate, as the new one fails: {}", e.getMessage());
      return last;
    }
  }

  /** The handshake proves only that the client holds the key. Each request verifies the chain. */
  private static SslContext build(CertifiedKey key, TlsProvider provider) throws SSLException {
    SslContextBuilder builder =
        SslContextBuilder.forServer(new SingleKey(key))
            .clientAuth(ClientAuth.OPTIONAL)
            .trustManager(PeerCheck.NONE)
            .sessionCacheSize(CACHED_SESSIONS);
    return provider.build(
        builder, ApplicationProtocolNames.HTTP_2, ApplicationProtocolNames.HTTP_1_1);
  }
}
