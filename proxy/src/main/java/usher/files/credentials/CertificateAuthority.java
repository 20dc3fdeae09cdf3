package usher.files.credentials;

import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.SecureRandom;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import org.bouncycastle.asn1.DERUTF8String;
import org.bouncycastle.asn1.pkcs.PKCSObjectIdentifiers;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x500.X500NameBuilder;
import org.bouncycastle.asn1.x500.style.BCStyle;
import org.bouncycastle.asn1.x509.AuthorityKeyIdentifier;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.ExtensionsGenerator;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.asn1.x509.SubjectKeyIdentifier;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509ExtensionUtils;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.pkcs.jcajce.JcaPKCS10CertificationRequestBuilder;
import org.bouncycastle.util.IPAddress;
import org.jspecify.annotations.Nullable;

/** Issues P-256 certificates, valid from an hour ago for ten years unless told otherwise. */
public record CertificateAuthority(CertifiedKey signer) {
  private static final SecureRandom RANDOM = new SecureRandom();
  private static final Duration CLOCK_SKEW = Duration.ofHours(1);
  private static final Duration LIFETIME = Duration.ofDays(3650);

  /** Adds the extensions that say what a certificate is for. */
  @FunctionalInterface
  public interface Purpose {
    void addTo(X509v3CertificateBuilder certificate) throws IOException;

    Purpose AUTHORITY =
        certificate ->
            certificate
                .addExtension(Extension.basicConstraints, true, new BasicConstraints(true))
                .addExtension(
                    Extension.keyUsage,
                    true,
                    new KeyUsage(KeyUsage.keyCertSign | KeyUsage.digitalSignature));

    Purpose CLIENT = certificate -> addUsage(certificate, KeyPurposeId.id_kp_clientAuth);

    /** Hosts are DNS names and IP addresses. */
    static Purpose server(List<String> hosts) {
      return certificate -> {
        addUsage(certificate, KeyPurposeId.id_kp_serverAuth);
        certificate.addExtension(Extension.subjectAlternativeName, false, hostNames(hosts));
      };
    }
  }

  /** A new self-signed authority. */
  public static CertificateAuthority create(String name) {
    Instant now = Instant.now();
    return new CertificateAuthority(
        sign(null, subject(name), Purpose.AUTHORITY, now.minus(CLOCK_SKEW), now.plus(LIFETIME)));
  }

  public X509Certificate certificate() {
    return signer.leaf();
  }

  public CertifiedKey issueServer(String name, List<String> hosts) {
    return issue(subject(name), Purpose.server(hosts));
  }

  public CertifiedKey issueClient(String user, String... groups) {
    return issue(subject(user, groups), Purpose.CLIENT);
  }

  public CertifiedKey issue(X500Name subject, Purpose purpose) {
    Instant now = Instant.now();
    return issue(subject, purpose, now.minus(CLOCK_SKEW), now.plus(LIFETIME));
  }

  /** The chain holds the new certificate alone. */
  public CertifiedKey issue(X500Name subject, Purpose purpose, Instant from, Instant until) {
    return sign(signer, subject, purpose, from, until);
  }

  /** A name as Kubernetes reads it: each group an O, the user the CN. */
  public static X500Name subject(String user, String... groups) {
    X500NameBuilder name = new X500NameBuilder(BCStyle.INSTANCE);
    for (String group : groups) {
      name.addRDN(BCStyle.O, new DERUTF8String(group));
    }
    return name.addRDN(BCStyle.CN, new DERUTF8String(user)).build();
  }

  public static KeyPair newKeys() {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(new ECGenParameterSpec("secp256r1"));
      return generator.generateKeyPair();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("this Java has no P-256", e);
    }
  }

  /** Asks another authority for a server's certificate, as PKCS #10 in PEM. */
  public static String request(KeyPair keys, X500Name subject, List<String> hosts)
      throws IOException {
    ExtensionsGenerator extensions = new ExtensionsGenerator();
    extensions.addExtension(Extension.subjectAlternativeName, false, hostNames(hosts));
    try {
      var signer = new JcaContentSignerBuilder(Pem.signatureAlgorithm(keys.getPrivate()));
      return Pem.encode(
          "CERTIFICATE REQUEST",
          new JcaPKCS10CertificationRequestBuilder(subject, keys.getPublic())
              .addAttribute(PKCSObjectIdentifiers.pkcs_9_at_extensionRequest, extensions.generate())
              .build(signer.build(keys.getPrivate()))
              .getEncoded());
    } catch (OperatorCreationException e) {
      throw new IllegalStateException("cannot sign a request for " + subject, e);
    }
  }

  @SuppressWarnings("JavaUtilDate") // Bouncy Castle takes nothing else.
  private static CertifiedKey sign(
      @Nullable CertifiedKey issuer,
      X500Name subject,
      Purpose purpose,
      Instant from,
      Instant until) {
    try {
      KeyPair keys = newKeys();
      X509v3CertificateBuilder certificate =
          new JcaX509v3CertificateBuilder(
              issuer == null
                  ? subject
                  : X500Name.getInstance(issuer.leaf().getSubjectX500Principal().getEncoded()),
              new BigInteger(120, RANDOM),
              Date.from(from),
              Date.from(until),
              subject,
              keys.getPublic());
      purpose.addTo(certificate);
      JcaX509ExtensionUtils ids = new JcaX509ExtensionUtils();
      certificate.addExtension(
          Extension.subjectKeyIdentifier, false, ids.createSubjectKeyIdentifier(keys.getPublic()));
      if (issuer != null
          && issuer.leaf().getExtensionValue(Extension.subjectKeyIdentifier.getId()) != null) {
        certificate.addExtension(
            Extension.authorityKeyIdentifier,
            false,
            new AuthorityKeyIdentifier(keyIdentifier(issuer.leaf())));
      }
      var signingKey = issuer == null ? keys.getPrivate() : issuer.key();
      var signer = new JcaContentSignerBuilder(Pem.signatureAlgorithm(signingKey));
      X509Certificate signed =
          new JcaX509CertificateConverter()
              .getCertificate(certificate.build(signer.build(signingKey)));
      return new CertifiedKey(keys.getPrivate(), List.of(signed));
    } catch (GeneralSecurityException | OperatorCreationException | IOException e) {
      throw new IllegalStateException("cannot make a certificate for " + subject, e);
    }
  }

  private static byte[] keyIdentifier(X509Certificate certificate) throws IOException {
    byte[] extension = certificate.getExtensionValue(Extension.subjectKeyIdentifier.getId());
    return SubjectKeyIdentifier.getInstance(JcaX509ExtensionUtils.parseExtensionValue(extension))
        .getKeyIdentifier();
  }

  private static void addUsage(X509v3CertificateBuilder certificate, KeyPurposeId usage)
      throws IOException {
    certificate
        .addExtension(Extension.basicConstraints, true, new BasicConstraints(false))
        .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.digitalSignature))
        .addExtension(Extension.extendedKeyUsage, false, new ExtendedKeyUsage(usage));
  }

  private static GeneralNames hostNames(List<String> hosts) {
    return new GeneralNames(
        hosts.stream().map(CertificateAuthority::hostName).toArray(GeneralName[]::new));
  }

  private static GeneralName hostName(String host) {
    return new GeneralName(
        IPAddress.isValid(host) ? GeneralName.iPAddress : GeneralName.dNSName, host);
  }
}
