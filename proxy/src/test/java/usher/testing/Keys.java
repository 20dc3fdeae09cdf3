package usher.testing;

import java.io.IOException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.interfaces.ECPrivateKey;
import java.security.spec.ECGenParameterSpec;
import java.util.List;
import org.bouncycastle.asn1.x9.X9ObjectIdentifiers;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import usher.files.credentials.CertificateAuthority;
import usher.files.credentials.CertifiedKey;
import usher.files.credentials.Pem;

/** Keys in the forms that other tools write. */
public final class Keys {
  private Keys() {}

  /** A P-256 key as kubeadm and {@code openssl ecparam} write it. */
  public static String sec1(PrivateKey key) throws IOException {
    var sec1 =
        new org.bouncycastle.asn1.sec.ECPrivateKey(
            256, ((ECPrivateKey) key).getS(), X9ObjectIdentifiers.prime256v1);
    return Pem.encode("EC PRIVATE KEY", sec1.getEncoded());
  }

  /** The same certificate for a new key of this algorithm or curve, as read from PEM files. */
  public static CertifiedKey rekeyed(
      CertifiedKey model, String kind, CertificateAuthority authority) throws Exception {
    boolean isCurve = kind.startsWith("secp");
    KeyPairGenerator generator = KeyPairGenerator.getInstance(isCurve ? "EC" : kind);
    if (isCurve) {
      generator.initialize(new ECGenParameterSpec(kind));
    }
    KeyPair keys = generator.generateKeyPair();
    var old = new JcaX509CertificateHolder(model.leaf());
    var copy =
        new JcaX509v3CertificateBuilder(
            old.getIssuer(),
            old.getSerialNumber(),
            old.getNotBefore(),
            old.getNotAfter(),
            old.getSubject(),
            keys.getPublic());
    for (var id : old.getExtensions().getExtensionOIDs()) {
      copy.addExtension(old.getExtension(id));
    }
    var signer = new JcaContentSignerBuilder("SHA256withECDSA").build(authority.signer().key());
    var signed = new JcaX509CertificateConverter().getCertificate(copy.build(signer));
    return Pem.certifiedKey(Pem.encode(List.of(signed)), Pem.encode(keys.getPrivate()));
  }
}
