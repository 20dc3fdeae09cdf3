package usher.proxy.upstream;

import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.List;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import usher.files.credentials.CertificateChains;
import usher.files.credentials.Certificates;
import usher.proxy.http.PeerCheck;

/** Verifies the API server's certificate as kubectl would. */
final class ServerCheck extends PeerCheck {
  private final List<X509Certificate> authorities;

  /** With no authorities it reads the system's, which is slow. */
  ServerCheck(List<X509Certificate> authorities) {
    this.authorities = authorities.isEmpty() ? systemAuthorities() : authorities;
  }

  @Override
  protected void check(List<X509Certificate> chain, SSLEngine engine) throws CertificateException {
    X509Certificate leaf = chain.get(0);
    leaf.checkValidity();
    if (CertificateChains.verify(chain, authorities, CertificateChains.Usage.SERVER, Instant.now())
        .isEmpty()) {
      throw new CertificateException(
          "no trusted CA vouches for it as a server's; its issuer is "
              + leaf.getIssuerX500Principal());
    }
    if (!Certificates.covers(leaf, engine.getPeerHost())) {
      throw new CertificateException(
          "it is for " + Certificates.hosts(leaf) + ", not " + engine.getPeerHost());
    }
  }

  private static List<X509Certificate> systemAuthorities() {
    try {
      var factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      factory.init((KeyStore) null);
      return List.of(((X509TrustManager) factory.getTrustManagers()[0]).getAcceptedIssuers());
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("cannot read the system's CAs", e);
    }
  }
}
