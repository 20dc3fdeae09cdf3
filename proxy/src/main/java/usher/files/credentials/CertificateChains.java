package usher.files.credentials;

import java.security.GeneralSecurityException;
import java.security.PublicKey;
import java.security.cert.CertPathValidator;
import java.security.cert.CertificateFactory;
import java.security.cert.CertificateParsingException;
import java.security.cert.PKIXParameters;
import java.security.cert.TrustAnchor;
import java.security.cert.X509Certificate;
import java.security.interfaces.ECPublicKey;
import java.security.interfaces.EdECPublicKey;
import java.security.interfaces.RSAPublicKey;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Date;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Verifies a chain by Go's rules, which are the API server's and kubectl's. The JDK's differ both
 * ways: it ignores a root's dates and constraints, and refuses key usages that Go never reads.
 */
public final class CertificateChains {
  /** Go's bound on the search for a path. */
  private static final int MAX_SIGNATURE_CHECKS = 100;

  private static final int MAX_RSA_BITS = 8192;
  private static final int KEY_CERT_SIGN = 5;
  private static final String ANY_USAGE = "2.5.29.37.0";
  private static final String POLICY_CONSTRAINTS = "2.5.29.36";
  private static final Pattern SIGNATURES =
      Pattern.compile("SHA(256|384|512)with(RSA|ECDSA)|RSASSA-PSS|Ed25519");

  /**
   * The extensions that may be critical: usages, names, constraints, revocation lists and policies.
   */
  private static final Pattern UNDERSTOOD =
      Pattern.compile("2\\.5\\.29\\.(15|17|19|30|31|32|33|36|37|54)");

  /** What the leaf is to be good for. */
  public enum Usage {
    SERVER("1.3.6.1.5.5.7.3.1"),
    CLIENT("1.3.6.1.5.5.7.3.2");

    private final String id;

    Usage(String id) {
      this.id = id;
    }
  }

  private final List<X509Certificate> offered;
  private final List<X509Certificate> authorities;
  private final Usage usage;
  private final Instant now;
  private final List<X509Certificate> path = new ArrayList<>();
  private int signatureChecks;

  private CertificateChains(
      List<X509Certificate> offered, List<X509Certificate> authorities, Usage usage, Instant now) {
    this.offered = offered;
    this.authorities = authorities;
    this.usage = usage;
    this.now = now;
  }

  /** Returns when the chain's first certificate expires, or nothing if it does not verify now. */
  public static Optional<Instant> verify(
      List<X509Certificate> chain, List<X509Certificate> authorities, Usage usage, Instant now) {
    CertificateChains search = new CertificateChains(chain, authorities, usage, now);
    return search.reachesAuthority(chain.get(0))
        ? search.path.stream()
            .map(each -> each.getNotAfter().toInstant())
            .min(Comparator.naturalOrder())
        : Optional.empty();
  }

  /** Extends the path with this certificate and its issuers, or leaves it as it was. */
  private boolean reachesAuthority(X509Certificate next) {
    if (!mayFollow(next)) {
      return false;
    }
    path.add(next);
    if (authorities.contains(next)
        ? meetsPolicies()
        : hasIssuer(next, authorities) || hasIssuer(next, offered)) {
      return true;
    }
    path.remove(path.size() - 1);
    return false;
  }

  private boolean hasIssuer(X509Certificate child, List<X509Certificate> candidates) {
    for (X509Certificate issuer : candidates) {
      // Go compares the bytes, where X500Principal would fold case and white space.
      if (Arrays.equals(
              issuer.getSubjectX500Principal().getEncoded(),
              child.getIssuerX500Principal().getEncoded())
          && !path.contains(issuer)
          && ++signatureChecks <= MAX_SIGNATURE_CHECKS
          && SIGNATURES.matcher(child.getSigAlgName()).matches()
          && isSupported(issuer.getPublicKey())
          && Certificates.isSignedBy(child, issuer)
          && reachesAuthority(issuer)) {
        return true;
      }
    }
    return false;
  }

  private boolean mayFollow(X509Certificate next) {
    Set<String> critical = Objects.requireNonNullElse(next.getCriticalExtensionOIDs(), Set.of());
    return !now.isBefore(next.getNotBefore().toInstant())
        && !now.isAfter(next.getNotAfter().toInstant())
        && critical.stream().allMatch(UNDERSTOOD.asMatchPredicate())
        && allowsUsage(next)
        && (path.isEmpty()
            ? isSupported(next.getPublicKey())
            : maySign(next) && NameConstraints.permit(next, path));
  }

  private boolean allowsUsage(X509Certificate certificate) {
    try {
      List<String> usages = certificate.getExtendedKeyUsage();
      return usages == null || usages.contains(usage.id) || usages.contains(ANY_USAGE);
    } catch (CertificateParsingException e) {
      return false;
    }
  }

  private boolean maySign(X509Certificate issuer) {
    boolean[] keyUsage = issuer.getKeyUsage();
    boolean oldRoot = issuer.getVersion() < 3 && authorities.contains(issuer);
    return (oldRoot || issuer.getBasicConstraints() >= path.size() - 1)
        && (keyUsage == null || keyUsage[KEY_CERT_SIGN]);
  }

  /** Policies matter only where an intermediate demands one, and then the JDK's check is Go's. */
  private boolean meetsPolicies() {
    List<X509Certificate> issued = path.subList(0, path.size() - 1);
    if (issued.stream().allMatch(each -> each.getExtensionValue(POLICY_CONSTRAINTS) == null)) {
      return true;
    }
    try {
      var parameters = new PKIXParameters(Set.of(new TrustAnchor(path.get(path.size() - 1), null)));
      parameters.setRevocationEnabled(false);
      parameters.setDate(Date.from(now));
      CertPathValidator.getInstance("PKIX")
          .validate(CertificateFactory.getInstance("X.509").generateCertPath(issued), parameters);
      return true;
    } catch (GeneralSecurityException e) {
      return false;
    }
  }

  /**
   * With a larger exponent than Go takes, an RSA key can be made to fit another key's signature.
   */
  private static boolean isSupported(PublicKey key) {
    if (key instanceof RSAPublicKey rsa) {
      return rsa.getAlgorithm().equals("RSA")
          && rsa.getPublicExponent().bitLength() < Integer.SIZE
          && rsa.getModulus().bitLength() <= MAX_RSA_BITS;
    }
    return key instanceof ECPublicKey
        || (key instanceof EdECPublicKey edwards
            && edwards.getParams().getName().equals("Ed25519"));
  }
}
