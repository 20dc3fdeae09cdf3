package usher.proxy.upstream;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.UncheckedIOException;
import java.security.Principal;
import java.security.cert.X509Certificate;
import java.security.interfaces.EdECKey;
import java.util.List;
import java.util.function.Consumer;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import usher.files.credentials.CertifiedKey;
import usher.proxy.http.PeerCheck;
import usher.proxy.http.SingleKey;
import usher.proxy.http.TlsProvider;

/**
 * All that a connection's TLS depends on. Each profile has a context of its own, and so its own
 * session cache: a session made with a certificate is never resumed by a connection without one.
 */
record TlsProfile(
    List<X509Certificate> authorities,
    boolean skipVerify,
    @Nullable CertifiedKey certificate,
    TrafficClass.Transport transport,
    TlsProvider provider) {

  static Cache<TlsProfile, SslContext> newCache() {
    return Caffeine.newBuilder().executor(Runnable::run).maximumSize(16).build();
  }

  /** For an HTTPS proxy, which kubectl verifies against the same authorities. */
  TlsProfile forProxy() {
    return new TlsProfile(authorities, skipVerify, null, TrafficClass.Transport.HTTP1, provider);
  }

  /** Slow, and may read the system's trust store: not for an event loop. */
  SslContext newContext() {
    return newContext(needsJdk() ? TlsProvider.JDK : provider, new SingleKey(certificate));
  }

  /** One that tells which CAs the server names. It serves once, as a resumed session names none. */
  SslContext newContext(Consumer<List<Principal>> onIssuers) {
    return newContext(TlsProvider.JDK, new SingleKey(null, onIssuers));
  }

  private SslContext newContext(TlsProvider chosen, SingleKey key) {
    SslContextBuilder builder =
        SslContextBuilder.forClient()
            .keyManager(key)
            .trustManager(skipVerify ? PeerCheck.NONE : new ServerCheck(authorities))
            .endpointIdentificationAlgorithm(null);
    try {
      return transport == TrafficClass.Transport.HTTP2_IF_POSSIBLE
          ? chosen.build(
              builder, ApplicationProtocolNames.HTTP_2, ApplicationProtocolNames.HTTP_1_1)
          : chosen.build(builder, ApplicationProtocolNames.HTTP_1_1);
    } catch (SSLException e) {
      throw new UncheckedIOException(e);
    }
  }

  private boolean needsJdk() {
    // Only the JDK's engine goes on in one direction after the other has closed.
    return transport == TrafficClass.Transport.TUNNEL
        // Netty's BoringSSL client would leave such a certificate out, and connect as nobody.
        || (certificate != null && certificate.key() instanceof EdECKey);
  }
}
