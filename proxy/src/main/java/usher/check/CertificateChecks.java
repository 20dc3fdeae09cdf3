package usher.check;

import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import usher.cluster.ClusterTrust;
import usher.credentials.CertifiedKey;
import usher.identity.CertificateChains;
import usher.identity.CertificateSubject;
import usher.identity.ClusterAuthentication;
import usher.request.User;

/** Whether usher's certificates are valid, and ones that the cluster will accept. */
final class CertificateChecks {
  private static final String FRONT_PROXY = "identity.frontProxy";
  private static final Duration SOON = Duration.ofDays(14);

  private final Findings findings;
  private final Instant now;

  CertificateChecks(Findings findings, Instant now) {
    this.findings = findings;
    this.now = now;
  }

  /** Returns whether the certificate is valid now. */
  boolean checkDates(String setting, X509Certificate certificate) {
    Instant from = certificate.getNotBefore().toInstant();
    Instant until = certificate.getNotAfter().toInstant();
    if (now.isBefore(from) || now.isAfter(until)) {
      findings.mistake(
          setting,
          "the certificate is valid only from " + from + " to " + until,
          "Issue a new one, or correct this machine's clock.");
      return false;
    }
    if (now.plus(SOON).isAfter(until)) {
      findings.warning(
          setting,
          "the certificate expires at " + until,
          "Replace its files before then; usher takes up the new ones live.");
    }
    return true;
  }

  void warnOfImpersonation() {
    findings.warning(
        "identity",
        "impersonation mode: the right to impersonate equals cluster-admin, and the server's audit"
            + " rules match usher rather than a caller with a certificate",
        "For production, set identity.frontProxy.");
  }

  /** The cluster is null if it could not be asked. */
  void checkFrontProxy(CertifiedKey key, @Nullable ClusterAuthentication cluster) {
    if (!checkDates(FRONT_PROXY, key.leaf())) {
      return;
    }
    User subject = CertificateSubject.read(key.leaf());
    String name = subject == null ? "a certificate with no name" : subject.name();
    if (cluster == null) {
      findings.warning(FRONT_PROXY, "cannot tell whether the cluster trusts the certificate", "");
    } else if (cluster.frontProxyAuthorities().isEmpty()) {
      findings.mistake(
          FRONT_PROXY,
          "the cluster trusts no front proxy",
          "Start the API server with the --requestheader-* flags, or leave this setting out.");
    } else if (CertificateChains.verify(key.chain(), cluster.frontProxyAuthorities(), now)
        .isEmpty()) {
      findings.mistake(
          FRONT_PROXY,
          "the cluster will not trust the certificate as a front proxy",
          "Issue a client certificate from the CA in its --requestheader-client-ca-file ("
              + cluster.frontProxyAuthorities().get(0).getSubjectX500Principal()
              + ").");
    } else if (!cluster.frontProxyNames().isEmpty() && !cluster.frontProxyNames().contains(name)) {
      findings.mistake(
          FRONT_PROXY,
          "the cluster allows only the front proxies "
              + cluster.frontProxyNames()
              + ", not "
              + name,
          "Add the name to its --requestheader-allowed-names, or issue a certificate with one of them.");
    } else {
      findings.ok(FRONT_PROXY, "the cluster trusts " + name);
    }
  }

  void checkClientCa(List<X509Certificate> configured, ClusterAuthentication cluster) {
    for (X509Certificate authority : configured) {
      String name = authority.getSubjectX500Principal().toString();
      if (ClusterTrust.isTrusted(authority, cluster.clientAuthorities())) {
        findings.ok("listen.clientCA", "the cluster trusts " + name);
      } else {
        findings.mistake(
            "listen.clientCA",
            "the cluster does not trust " + name + " for clients",
            "Remove it, or leave this setting out to use the cluster's own.");
      }
    }
  }
}
