package usher.relay;

import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.net.Socket;
import java.security.cert.X509Certificate;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.X509ExtendedTrustManager;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import usher.credentials.CertifiedKey;
import usher.wire.Sockets;

/** The listener's TLS, rebuilt off the event loops when its certificate changes. Thread-safe. */
final class ServingTls {
  private static final Logger log = LoggerFactory.getLogger(ServingTls.class);
  private static final int CACHED_SESSIONS = 1024;

  private final Supplier<CertifiedKey> certificate;
  private CertifiedKey seen;
  private CompletableFuture<SslContext> context;

  ServingTls(Supplier<CertifiedKey> certificate) throws SSLException {
    this.certificate = certificate;
    this.seen = certificate.get();
    this.context = CompletableFuture.completedFuture(build(seen));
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

  private static SslContext rebuild(CertifiedKey key, SslContext last) {
    try {
      return build(key);
    } catch (SSLException | RuntimeException e) {
      log.warn("Keeping the last serving certificate, as the new one fails: {}", e.getMessage());
      return last;
    }
  }

  private static SslContext build(CertifiedKey key) throws SSLException {
    SslContextBuilder builder =
        SslContextBuilder.forServer(key.key(), key.chain())
            .clientAuth(ClientAuth.OPTIONAL)
            .trustManager(new AnyClient())
            .sessionCacheSize(CACHED_SESSIONS);
    return Sockets.offering(
            builder, ApplicationProtocolNames.HTTP_2, ApplicationProtocolNames.HTTP_1_1)
        .build();
  }

  /** The handshake proves only that the client holds the key. Each request verifies the chain. */
  private static final class AnyClient extends X509ExtendedTrustManager {
    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type) {}

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type, Socket socket) {}

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type, SSLEngine engine) {}

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type) {
      throw new UnsupportedOperationException("only for clients");
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type, Socket socket) {
      checkServerTrusted(chain, type);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type, SSLEngine engine) {
      checkServerTrusted(chain, type);
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
      return new X509Certificate[0];
    }
  }
}
