package usher.files.credentials;

import io.netty.util.NetUtil;
import java.net.URI;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bouncycastle.asn1.ASN1OctetString;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralSubtree;
import org.jspecify.annotations.Nullable;

/**
 * Applies a CA's name constraints as Go does: to alternative names of four kinds, and never to a
 * subject.
 */
final class NameConstraints {
  private static final Set<Integer> KINDS =
      Set.of(
          GeneralName.dNSName,
          GeneralName.rfc822Name,
          GeneralName.iPAddress,
          GeneralName.uniformResourceIdentifier);

  private NameConstraints() {}

  /** Whether the authority may vouch for every name in these certificates. */
  static boolean permit(X509Certificate authority, List<X509Certificate> below) {
    String id = Extension.nameConstraints.getId();
    byte[] extension = authority.getExtensionValue(id);
    if (extension == null) {
      return true;
    }
    try {
      var constraints =
          org.bouncycastle.asn1.x509.NameConstraints.getInstance(
              ASN1OctetString.getInstance(extension).getOctets());
      List<GeneralName> permitted = bases(constraints.getPermittedSubtrees());
      List<GeneralName> excluded = bases(constraints.getExcludedSubtrees());
      if (authority.getCriticalExtensionOIDs().contains(id)
          && !Stream.concat(permitted.stream(), excluded.stream())
              .allMatch(NameConstraints::isConstrained)) {
        return false;
      }
      return below.stream()
          .flatMap(certificate -> Certificates.alternativeNames(certificate).stream())
          .filter(NameConstraints::isConstrained)
          .allMatch(name -> isAllowed(name, ofKind(permitted, name), ofKind(excluded, name)));
    } catch (IllegalArgumentException | IllegalStateException unreadable) {
      return false;
    }
  }

  private static boolean isAllowed(
      GeneralName name, List<GeneralName> permitted, List<GeneralName> excluded) {
    return excluded.stream().noneMatch(base -> isWithin(name, base, true))
        && (permitted.isEmpty()
            || permitted.stream().anyMatch(base -> isWithin(name, base, false)));
  }

  /** A wildcard is permitted if all that it stands for is, and excluded if any of it is. */
  private static boolean isWithin(GeneralName name, GeneralName base, boolean excluding) {
    if (name.getTagNo() == GeneralName.iPAddress) {
      return isInNetwork(octets(name), octets(base));
    }
    String text = name.getName().toString();
    String limit = base.getName().toString();
    return switch (name.getTagNo()) {
      case GeneralName.dNSName ->
          isInDomain(text, limit)
              || (excluding && text.equalsIgnoreCase(limit.replaceFirst("^[^.]+", "*")));
      case GeneralName.rfc822Name -> isAtMailbox(text, limit);
      default -> isInDomain(host(text), limit);
    };
  }

  private static boolean isInDomain(String name, String domain) {
    String suffix = (domain.startsWith(".") ? domain : "." + domain).toLowerCase(Locale.ROOT);
    return domain.isEmpty()
        || name.equalsIgnoreCase(domain)
        || name.toLowerCase(Locale.ROOT).endsWith(suffix);
  }

  private static boolean isAtMailbox(String address, String limit) {
    int at = address.lastIndexOf('@');
    if (at < 1) {
      throw new IllegalArgumentException("not a mailbox");
    }
    return limit.contains("@")
        ? address.equalsIgnoreCase(limit) && limit.startsWith(address.substring(0, at))
        : isInDomain(address.substring(at + 1), limit);
  }

  private static boolean isInNetwork(byte[] address, byte[] networkAndMask) {
    return networkAndMask.length == 2 * address.length
        && IntStream.range(0, address.length)
            .allMatch(
                i -> ((address[i] ^ networkAndMask[i]) & networkAndMask[address.length + i]) == 0);
  }

  private static String host(String uri) {
    String host = URI.create(uri).getHost();
    if (host == null || NetUtil.createByteArrayFromIpAddressString(host) != null) {
      throw new IllegalArgumentException("a URI with no domain to constrain");
    }
    return host;
  }

  private static boolean isConstrained(GeneralName name) {
    return KINDS.contains(name.getTagNo());
  }

  private static List<GeneralName> ofKind(List<GeneralName> bases, GeneralName name) {
    return bases.stream().filter(base -> base.getTagNo() == name.getTagNo()).toList();
  }

  private static List<GeneralName> bases(GeneralSubtree @Nullable [] subtrees) {
    return subtrees == null ? List.of() : Stream.of(subtrees).map(GeneralSubtree::getBase).toList();
  }

  private static byte[] octets(GeneralName name) {
    return ASN1OctetString.getInstance(name.getName()).getOctets();
  }
}
