package usher.cluster;

import java.security.Principal;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import usher.files.credentials.CertificateChains;
import usher.files.credentials.CertificateChains.Usage;
import usher.files.credentials.Certificates;

/**
 * Picks, from the client CAs that the cluster publishes, those that the server is known to accept.
 * The ConfigMap proves nothing, and a handshake gives only names. So a CA must be in both, and have
 * a key that usher trusts for another reason.
 */
final class ClientAuthorities {
  private ClientAuthorities() {}

  /** How the server answered usher's own certificate, shown with nothing else. */
  record OwnCertificateAnswer(List<X509Certificate> chain, boolean accepted) {}

  /**
   * @param named by one server in its handshake, once for each certificate that it holds
   * @param bundle the kubeconfig's CAs
   */
  static List<X509Certificate> accepted(
      List<X509Certificate> published,
      List<Principal> named,
      List<X509Certificate> bundle,
      @Nullable OwnCertificateAnswer own,
      Instant now) {
    List<X509Certificate> accepted = new ArrayList<>();
    for (Principal name : new LinkedHashSet<>(named)) {
      List<X509Certificate> namesakes =
          published.stream().filter(ca -> ca.getSubjectX500Principal().equals(name)).toList();
      List<X509Certificate> issuers =
          own == null ? List.of() : issuers(own.chain(), namesakes, now);
      // The bundle's own copy counts, since the published one may have lost a constraint.
      List<X509Certificate> bundled =
          bundle.stream().filter(ca -> isAmong(ca, namesakes) && !isAmong(ca, issuers)).toList();
      List<X509Certificate> proven = own != null && own.accepted() ? issuers : List.of();
      accepted.addAll(proven);
      // After a rotation that kept the name there are more keys than the server holds.
      long keys =
          Stream.concat(proven.stream(), bundled.stream())
              .map(X509Certificate::getPublicKey)
              .distinct()
              .count();
      if (keys <= Collections.frequency(named, name)) {
        accepted.addAll(bundled);
      }
    }
    return accepted;
  }

  /** Anyone can copy a CA's name and key into a certificate, but not its signature. */
  private static List<X509Certificate> issuers(
      List<X509Certificate> chain, List<X509Certificate> candidates, Instant now) {
    List<X509Certificate> issuers =
        candidates.stream()
            .filter(
                ca -> CertificateChains.verify(chain, List.of(ca), Usage.CLIENT, now).isPresent())
            .toList();
    List<X509Certificate> genuine =
        issuers.stream()
            .filter(ca -> chain.contains(ca) || Certificates.isSignedBy(ca, ca))
            .toList();
    return genuine.isEmpty() ? issuers : genuine;
  }

  private static boolean isAmong(X509Certificate ca, List<X509Certificate> others) {
    return others.stream().anyMatch(other -> Certificates.isSame(ca, other));
  }
}
