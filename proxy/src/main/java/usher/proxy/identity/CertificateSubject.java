package usher.proxy.identity;

import java.security.cert.CertificateEncodingException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.bouncycastle.asn1.ASN1BitString;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.ASN1Sequence;
import org.bouncycastle.asn1.ASN1Set;
import org.bouncycastle.asn1.ASN1String;
import org.bouncycastle.asn1.ASN1TaggedObject;
import org.bouncycastle.asn1.ASN1UniversalString;
import org.bouncycastle.asn1.x500.AttributeTypeAndValue;
import org.jspecify.annotations.Nullable;
import usher.core.request.Sha256;
import usher.core.request.User;

/** Reads the user in a client certificate, as the API server does. */
public final class CertificateSubject {
  private static final String COMMON_NAME = "2.5.4.3";
  private static final String ORGANIZATION = "2.5.4.10";
  private static final String KUBERNETES_UID = "1.3.6.1.4.1.57683.2";

  private CertificateSubject() {}

  /** Returns null if the subject names nobody, or somebody whom headers would turn into another. */
  public static @Nullable User read(X509Certificate leaf) {
    try {
      List<String> names = values(leaf, COMMON_NAME);
      List<String> uids = values(leaf, KUBERNETES_UID);
      List<String> groups = values(leaf, ORGANIZATION);
      String name = names.isEmpty() ? "" : names.get(names.size() - 1);
      if (name.isEmpty() || uids.size() > 1 || uids.contains("")) {
        return null;
      }
      groups.removeIf(String::isEmpty);
      if (!name.equals(User.ANONYMOUS.name())
          && !groups.contains(User.AUTHENTICATED)
          && !groups.contains(User.UNAUTHENTICATED)) {
        groups.add(User.AUTHENTICATED);
      }
      String id = "X509SHA256=" + Sha256.hex(leaf.getEncoded());
      return new User(
          name, uids.isEmpty() ? "" : uids.get(0), groups, Map.of(User.CREDENTIAL_ID, List.of(id)));
    } catch (CertificateEncodingException | IllegalArgumentException | IllegalStateException e) {
      return null;
    }
  }

  /** In the order of the certificate's own bytes, which X500Principal would sort within a set. */
  private static List<String> values(X509Certificate leaf, String type)
      throws CertificateEncodingException {
    ASN1Sequence body = ASN1Sequence.getInstance(leaf.getTBSCertificate());
    int subjectIndex = body.getObjectAt(0) instanceof ASN1TaggedObject ? 5 : 4;
    List<String> values = new ArrayList<>();
    for (ASN1Encodable set : ASN1Sequence.getInstance(body.getObjectAt(subjectIndex))) {
      for (ASN1Encodable element : ASN1Set.getInstance(set)) {
        AttributeTypeAndValue attribute = AttributeTypeAndValue.getInstance(element);
        if (attribute.getType().getId().equals(type)) {
          values.add(text(attribute.getValue()));
        }
      }
    }
    return values;
  }

  private static String text(ASN1Encodable value) {
    if (value instanceof ASN1String string
        && !(value instanceof ASN1BitString || value instanceof ASN1UniversalString)
        && HeaderText.survives(string.getString())) {
      return string.getString();
    }
    throw new IllegalArgumentException("not text that a header can carry");
  }
}
