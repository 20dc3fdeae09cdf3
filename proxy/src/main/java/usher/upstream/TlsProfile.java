package usher.upstream;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import java.io.UncheckedIOException;
import java.security.cert.X509Certificate;
import java.security.interfaces.EdECKey;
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
    Lane.Transport transport,
    boolean onJdk) {

  static Cache<TlsProfile, SslContext> newCache() {
    return Caffeine.newBuilder().executor(Runnable::run).maximumSize(16).build();
  }

  /** For an HTTPS proxy, which kubectl verifies against the same authorities. */
  TlsProfile forProxy() {
    return new TlsProfile(authorities, skipVerify, null, Lane.Transport.HTTP1, onJdk);
  }

  TlsProfile withJdk() {
    return new TlsProfile(authorities, skipVerify, certificate, transport, true);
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
        transport == Lane.Transport.HTTP2_IF_POSSIBLE
            ? new String[] {ApplicationProtocolNames.HTTP_2, ApplicationProtocolNames.HTTP_1_1}
            : new String[] {ApplicationProtocolNames.HTTP_1_1};
    Sockets.offering(builder, protocols);
    if (needsJdk()) {
      builder.sslProvider(SslProvider.JDK);
    }
    try {
      return builder.build();
    } catch (SSLException e) {
      throw new UncheckedIOException(e);
    }
  }

  private boolean needsJdk() {
    return onJdk
        // Only the JDK's engine goes on in one direction after the other has closed.
        || transport == Lane.Transport.TUNNEL
        // Netty's BoringSSL client would leave such a certificate out, and connect as nobody.
        || (certificate != null && certificate.key() instanceof EdECKey);
  }
}
