package usher.testing;

import java.io.IOException;
import java.security.PrivateKey;
import java.security.interfaces.ECPrivateKey;
import org.bouncycastle.asn1.x9.X9ObjectIdentifiers;
import usher.credentials.Pem;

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
}
