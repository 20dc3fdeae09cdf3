package usher.files.credentials;

import io.netty.util.NetUtil;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.bouncycastle.asn1.ASN1OctetString;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;

/** Questions about certificates that need no connection. */
public final class Certificates {

  private Certificates() {}

  /** True if it is one of the authorities, a renewal of one, or signed by one. */
  public static boolean isVouchedFor(
      X509Certificate certificate, List<X509Certificate> authorities) {
    return authorities.stream()
        .anyMatch(
            authority -> isSame(certificate, authority) || isSignedBy(certificate, authority));
  }

  /** The DNS names and IP addresses that a server's certificate is for. */
  public static List<String> hosts(X509Certificate certificate) {
    List<String> hosts = new ArrayList<>();
    for (GeneralName name : alternativeNames(certificate)) {
      if (name.getTagNo() == GeneralName.dNSName) {
        hosts.add(name.getName().toString().toLowerCase(Locale.ROOT));
      } else if (name.getTagNo() == GeneralName.iPAddress) {
        hosts.add(
            NetUtil.bytesToIpAddress(ASN1OctetString.getInstance(name.getName()).getOctets()));
      }
    }
    return hosts;
  }

  /** The JDK would give none at all if it disliked one of them. */
  static List<GeneralName> alternativeNames(X509Certificate certificate) {
    byte[] extension = certificate.getExtensionValue(Extension.subjectAlternativeName.getId());
    return extension == null
        ? List.of()
        : List.of(
            GeneralNames.getInstance(ASN1OctetString.getInstance(extension).getOctets())
                .getNames());
  }

  public static boolean covers(X509Certificate certificate, String host) {
    byte[] address = NetUtil.createByteArrayFromIpAddressString(host);
    List<String> hosts = hosts(certificate);
    if (address != null) {
      return hosts.stream()
          .anyMatch(h -> Arrays.equals(address, NetUtil.createByteArrayFromIpAddressString(h)));
    }
    String name = host.toLowerCase(Locale.ROOT).replaceFirst("\\.$", "");
    return hosts.contains(name) || hosts.contains(name.replaceFirst("^[^.]+\\.", "*."));
  }

  /** The same name and key, as a renewal has. */
  public static boolean isSame(X509Certificate a, X509Certificate b) {
    return a.getSubjectX500Principal().equals(b.getSubjectX500Principal())
        && a.getPublicKey().equals(b.getPublicKey());
  }

  public static boolean isSignedBy(X509Certificate certificate, X509Certificate authority) {
    try {
      certificate.verify(authority.getPublicKey());
      return certificate.getIssuerX500Principal().equals(authority.getSubjectX500Principal());
    } catch (GeneralSecurityException e) {
      return false;
    }
  }
}
