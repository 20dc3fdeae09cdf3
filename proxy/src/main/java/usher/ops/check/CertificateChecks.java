package usher.ops.check;

import java.security.Principal;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import usher.cluster.ClusterTrust;
import usher.cluster.FrontProxyProof;
import usher.cluster.ServingNames;
import usher.cluster.TrustEvidence;
import usher.files.credentials.Certificates;
import usher.files.credentials.CertifiedKey;
import usher.files.credentials.ClusterAccess;
import usher.proxy.identity.ClusterAuthentication;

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

  /** Only warnings, since an usher that no Pod uses needs none of this. */
  void checkForPods(
      CertifiedKey serving,
      ClusterAccess cluster,
      List<String> serviceAddresses,
      String namespace) {
    List<X509Certificate> authorities = cluster.credentials().serverAuthorities();
    if (!authorities.isEmpty()
        && serving.chain().stream()
            .noneMatch(link -> Certificates.isVouchedFor(link, authorities))) {
      findings.warning(
          "listen.tls",
          "the cluster's CA has not signed the certificate, so Pods will not trust it",
          "'usher certificate' makes one.");
    }
    checkNames(
        serving,
        "the kubernetes Service",
        Stream.concat(ServingNames.OF_KUBERNETES.stream(), serviceAddresses.stream()).toList());
    checkNames(serving, "usher's Service", ServingNames.ofUsher(namespace));
  }

  private void checkNames(CertifiedKey serving, String way, List<String> names) {
    List<String> missing =
        names.stream().filter(name -> !Certificates.covers(serving.leaf(), name)).toList();
    if (missing.isEmpty()) {
      findings.ok("listen.tls", "it has the names of " + way);
    } else {
      findings.warning(
          "listen.tls",
          "Pods that come through "
              + way
              + " need names that it lacks: "
              + String.join(", ", missing),
          "If any do, 'usher certificate' makes one that has them.");
    }
  }

  void warnOfImpersonation() {
    findings.warning(
        "identity",
        "impersonation mode: the right to impersonate equals cluster-admin, and the server's audit"
            + " rules match usher rather than a caller with a certificate",
        "For production, set identity.frontProxy.");
  }

  /** The proof is null if no server gave a verdict. */
  void checkFrontProxy(CertifiedKey key, @Nullable FrontProxyProof proof) {
    if (!checkDates(FRONT_PROXY, key.leaf())) {
      return;
    }
    if (proof == null) {
      findings.warning(FRONT_PROXY, "cannot tell whether the cluster trusts the certificate", "");
    } else if (proof.headers() == null) {
      findings.mistake(FRONT_PROXY, proof.problem(), "");
    } else {
      findings.ok(FRONT_PROXY, "the cluster trusts " + key.leaf().getSubjectX500Principal());
    }
  }

  void checkDiscoveredCa(TrustEvidence evidence, ClusterAuthentication published) {
    List<X509Certificate> accepted = evidence.authorities(published);
    accepted.forEach(
        ca -> findings.ok("client CA", "the server accepts " + ca.getSubjectX500Principal()));
    List<Principal> unproven = evidence.unproven(published, accepted);
    unproven.forEach(
        name -> findings.warning("client CA", ClusterTrust.describeUnproven(name), ""));
    if (accepted.isEmpty() && unproven.isEmpty()) {
      findings.warning("client CA", ClusterTrust.NO_AUTHORITY, "");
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
