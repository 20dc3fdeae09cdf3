package usher.credentials;

import io.netty.util.NetUtil;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;

/** Questions about certificates that need no connection. */
public final class Certificates {
  private static final int DNS_NAME = 2;
  private static final int IP_ADDRESS = 7;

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
    try {
      Collection<List<?>> names = certificate.getSubjectAlternativeNames();
      return names == null
          ? List.of()
          : names.stream()
              .filter(name -> name.get(0).equals(DNS_NAME) || name.get(0).equals(IP_ADDRESS))
              .map(name -> name.get(1).toString().toLowerCase(Locale.ROOT))
              .toList();
    } catch (CertificateParsingException e) {
      return List.of();
    }
  }

  public static boolean covers(X509Certificate certificate, String host) {
    byte[] address = NetUtil.createByteArrayFromIpAddressString(host);
    List<String> hosts = hosts(certificate);
    if (address != null) {
      return hosts.stream()
          .anyMatch(h -> Arrays.equals(address, NetUtil.createByteArrayFromIpAddressString(h)));
    }
    String name = host.toLowerCase(Locale.ROOT);
    return hosts.contains(name) || hosts.contains(name.replaceFirst("^[^.]+\\.", "*."));
  }

  /** Lower-case hexadecimal SHA-256. */
  public static String sha256(byte[] bytes) {
    try {
      return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  private static boolean isSame(X509Certificate a, X509Certificate b) {
    return a.getSubjectX500Principal().equals(b.getSubjectX500Principal())
        && a.getPublicKey().equals(b.getPublicKey());
  }

  private static boolean isSignedBy(X509Certificate certificate, X509Certificate authority) {
    try {
      certificate.verify(authority.getPublicKey());
      return certificate.getIssuerX500Principal().equals(authority.getSubjectX500Principal());
    } catch (GeneralSecurityException e) {
      return false;
    }
  }
}
