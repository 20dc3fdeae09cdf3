package usher.proxy.identity;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.util.AsciiString;
import java.security.cert.CertificateEncodingException;
import java.security.cert.X509Certificate;
import java.util.List;
import org.jspecify.annotations.Nullable;
import usher.core.request.Sha256;

/** What is known of one client's connection. Owned by that connection's event loop. */
public final class Session {
  final String address;
  final List<X509Certificate> chain;
  CertificateCallers.@Nullable CachedVerdict cached;
  private CharSequence lastAuthorization = "";
  private String lastHash = "";
  private @Nullable String chainHash;

  /** The chain is as the client sent it, leaf first, and empty if it sent none. */
  public Session(String address, List<X509Certificate> chain) {
    this.address = address;
    this.chain = List.copyOf(chain);
  }

  /** A connection nearly always repeats one token, and comparing is cheaper than hashing. */
  String hashOf(CharSequence authorization) {
    if (!AsciiString.contentEquals(authorization, lastAuthorization)) {
      lastHash = Sha256.hex(authorization.toString().getBytes(ISO_8859_1));
    }
    lastAuthorization = authorization;
    return lastHash;
  }

  String chainHash() {
    if (chainHash == null) {
      StringBuilder hashes = new StringBuilder();
      try {
        for (X509Certificate certificate : chain) {
          hashes.append(Sha256.hex(certificate.getEncoded()));
        }
      } catch (CertificateEncodingException e) {
        throw new IllegalStateException("a certificate that was decoded can be encoded", e);
      }
      chainHash = Sha256.hex(hashes.toString().getBytes(ISO_8859_1));
    }
    return chainHash;
  }
}
