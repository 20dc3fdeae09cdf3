package usher.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.security.Principal;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import usher.cluster.ClientAuthorities.OwnCertificateAnswer;
import usher.files.credentials.CertificateAuthority;

/** A rotation that keeps the CA's name, as kubeadm's does. */
class ClientAuthoritiesTest {
  private final CertificateAuthority old = CertificateAuthority.create("kubernetes");
  private final CertificateAuthority next = CertificateAuthority.create("kubernetes");
  private final List<X509Certificate> both = List.of(old.certificate(), next.certificate());
  private final Principal name = old.certificate().getSubjectX500Principal();

  @Test
  void bothCountWhileTheServerHoldsBoth() {
    assertThat(accepted(List.of(name, name), both, null)).containsExactlyElementsOf(both);
  }

  @Test
  void onceItHoldsOneOnlyUshersOwnCertificateTellsWhich() {
    assertThat(accepted(List.of(name), both, null)).isEmpty();
    assertThat(accepted(List.of(name), both, own(next, true))).containsExactly(next.certificate());
    assertThat(accepted(List.of(name), both, own(old, false))).containsExactly(next.certificate());
  }

  @Test
  void aStaleBundleDoesNotKeepTheOldOneAlive() {
    List<X509Certificate> stale = List.of(old.certificate());

    assertThat(accepted(List.of(name), stale, own(next, true))).containsExactly(next.certificate());
    assertThat(accepted(List.of(name), stale, own(old, false))).isEmpty();
  }

  private List<X509Certificate> accepted(
      List<Principal> named, List<X509Certificate> bundle, OwnCertificateAnswer own) {
    return ClientAuthorities.accepted(both, named, bundle, own, Instant.now());
  }

  private static OwnCertificateAnswer own(CertificateAuthority issuer, boolean accepted) {
    return new OwnCertificateAnswer(issuer.issueClient("usher").chain(), accepted);
  }
}
