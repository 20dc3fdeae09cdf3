package usher.ops.admin;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import javax.net.ssl.TrustManagerFactory;

/**
 * Which admin ports a command gives its token to.
 *
 * @param certificates CAs, whose certificates must name the host; or usher's own certificate, which
 *     is good at any address, since Pods are reached by theirs. Empty for the system's CAs
 */
public record AdminTrust(List<X509Certificate> certificates) {
  public static final AdminTrust SYSTEM = new AdminTrust(List.of());

  void applyTo(HttpsURLConnection call) throws IOException {
    if (certificates.isEmpty()) {
      return;
    }
    try {
      KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
      store.load(null, null);
      for (X509Certificate certificate : certificates) {
        store.setCertificateEntry(String.valueOf(store.size()), certificate);
      }
      var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(store);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, trust.getTrustManagers(), null);
      call.setSSLSocketFactory(context.getSocketFactory());
      // Asked only after the name has failed to match.
      call.setHostnameVerifier((host, session) -> isPinned(session));
    } catch (GeneralSecurityException e) {
      throw new IOException("cannot set up TLS: " + e.getMessage(), e);
    }
  }

  private boolean isPinned(SSLSession session) {
    try {
      return session.getPeerCertificates()[0] instanceof X509Certificate leaf
          && certificates.contains(leaf);
    } catch (SSLPeerUnverifiedException e) {
      return false;
    }
  }
}
