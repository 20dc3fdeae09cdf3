package usher.upstream;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import java.io.UncheckedIOException;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import usher.credentials.CertifiedKey;
import usher.wire.Sockets;

/**
 * All that a connection's TLS depends on. Each profile has a context of its own, and so its own
 * session cache: a session made with a certificate is never resumed by a connection without one.
 */
record TlsProfile(
    List<X509Certificate> authorities,
    boolean skipVerify,
    @Nullable CertifiedKey certificate,
    boolean offersHttp2) {

  static Cache<TlsProfile, SslContext> newCache() {
    return Caffeine.newBuilder().executor(Runnable::run).maximumSize(16).build();
  }

  /** For an HTTPS proxy, which kubectl verifies against the same authorities. */
  TlsProfile forProxy() {
    return new TlsProfile(authorities, skipVerify, null, false);
  }

  /** Slow, and may read the system's trust store: not for an event loop. */
  SslContext newContext() {
    SslContextBuilder builder = SslContextBuilder.forClient();
    if (skipVerify) {
      builder.trustManager(InsecureTrustManagerFactory.INSTANCE);
    } else if (!authorities.isEmpty()) {
      builder.trustManager(authorities);
    }
    builder.endpointIdentificationAlgorithm(skipVerify ? null : "HTTPS");
    if (certificate != null) {
      builder.keyManager(certificate.key(), certificate.chain());
    }
    String[] protocols =
        offersHttp2
            ? new String[] {ApplicationProtocolNames.HTTP_2, ApplicationProtocolNames.HTTP_1_1}
            : new String[] {ApplicationProtocolNames.HTTP_1_1};
    try {
      return Sockets.offering(builder, protocols).build();
    } catch (SSLException e) {
      throw new UncheckedIOException(e);
    }
  }
}
