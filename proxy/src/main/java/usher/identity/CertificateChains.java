package usher.identity;

import java.security.GeneralSecurityException;
import java.security.cert.CertPathBuilder;
import java.security.cert.CertStore;
import java.security.cert.CertificateParsingException;
import java.security.cert.CollectionCertStoreParameters;
import java.security.cert.PKIXBuilderParameters;
import java.security.cert.PKIXCertPathBuilderResult;
import java.security.cert.TrustAnchor;
import java.security.cert.X509CertSelector;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Date;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Verifies a client's chain. The JDK finds the path; the rest are checks that Go makes and the JDK
 * does not, without which usher would accept what the server refuses.
 */
public final class CertificateChains {
  private static final int LONGEST_CHAIN = 10;
  private static final String CLIENT_USAGE = "1.3.6.1.5.5.7.3.2";
  private static final String ANY_USAGE = "2.5.29.37.0";
  private static final int SIGNS_CERTIFICATES = 5;

  private CertificateChains() {}

  /** Returns when the chain's first certificate expires, or nothing if it does not verify now. */
  public static Optional<Instant> verify(
      List<X509Certificate> chain, List<X509Certificate> authorities, Instant now) {
    try {
      List<X509Certificate> path = path(chain, authorities, now);
      for (int i = 0; i < path.size(); i++) {
        X509Certificate certificate = path.get(i);
        boolean signed = i < path.size() - 1;
        if (!isUsable(certificate, now)
            || (i > 0 && !maySign(certificate, i - 1))
            || (signed && certificate.getSigAlgName().matches("(?i)(MD\\d|SHA-?1)with.*"))) {
          return Optional.empty();
        }
      }
      return path.stream().map(c -> c.getNotAfter().toInstant()).min(Comparator.naturalOrder());
    } catch (GeneralSecurityException untrusted) {
      return Optional.empty();
    }
  }

  /** From the leaf to the authority, both included. */
  private static List<X509Certificate> path(
      List<X509Certificate> chain, List<X509Certificate> authorities, Instant now)
      throws GeneralSecurityException {
    X509Certificate leaf = chain.get(0);
    if (authorities.contains(leaf)) {
      return List.of(leaf);
    }
    Set<TrustAnchor> anchors = new HashSet<>();
    for (X509Certificate authority : authorities) {
      if (isUsable(authority, now)) {
        anchors.add(new TrustAnchor(authority, null));
      }
    }
    X509CertSelector target = new X509CertSelector();
    target.setCertificate(leaf);
    PKIXBuilderParameters parameters = new PKIXBuilderParameters(anchors, target);
    parameters.setRevocationEnabled(false);
    parameters.setDate(Date.from(now));
    List<X509Certificate> offered = chain.subList(0, Math.min(chain.size(), LONGEST_CHAIN));
    parameters.addCertStore(
        CertStore.getInstance("Collection", new CollectionCertStoreParameters(offered)));
    var result = (PKIXCertPathBuilderResult) CertPathBuilder.getInstance("PKIX").build(parameters);
    List<X509Certificate> path = new ArrayList<>();
    result.getCertPath().getCertificates().forEach(each -> path.add((X509Certificate) each));
    path.add(result.getTrustAnchor().getTrustedCert());
    // The JDK takes a leaf with an authority's name and key for that authority, signed or not.
    return path.get(0).equals(leaf) ? path : List.of();
  }

  private static boolean isUsable(X509Certificate certificate, Instant now)
      throws CertificateParsingException {
    List<String> usages = certificate.getExtendedKeyUsage();
    return !now.isBefore(certificate.getNotBefore().toInstant())
        && !now.isAfter(certificate.getNotAfter().toInstant())
        && (usages == null || usages.contains(CLIENT_USAGE) || usages.contains(ANY_USAGE));
  }

  private static boolean maySign(X509Certificate authority, int intermediatesBelow) {
    boolean[] usage = authority.getKeyUsage();
    return (authority.getVersion() < 3 || authority.getBasicConstraints() >= intermediatesBelow)
        && (usage == null || usage[SIGNS_CERTIFICATES]);
  }
}
