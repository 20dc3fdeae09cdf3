package usher.check;

import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import usher.cluster.ClusterTrust;
import usher.cluster.ServingNames;
import usher.credentials.Certificates;
import usher.credentials.CertifiedKey;
import usher.credentials.ClusterAccess;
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
