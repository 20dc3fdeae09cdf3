package usher.files.credentials;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.CertificateEncodingException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.bouncycastle.asn1.DERNull;
import org.bouncycastle.asn1.pkcs.PKCSObjectIdentifiers;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.pkcs.RSAPrivateKey;
import org.bouncycastle.asn1.sec.ECPrivateKey;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.asn1.x9.X9ObjectIdentifiers;

/**
 * Certificates and private keys as PEM text. Like Go's reader, it passes over other text and other
 * kinds of block, so one file may hold both. No message quotes the input, which may be a key.
 */
public final class Pem {
  private static final Pattern BEGIN = Pattern.compile("-----BEGIN ([A-Z0-9 ]++)-----");

  private record Block(String type, String body) {
    byte[] bytes() throws CredentialsException {
      try {
        return Base64.getDecoder().decode(body.replaceAll("\\s", ""));
      } catch (IllegalArgumentException e) {
        throw new CredentialsException("a PEM " + type + " block is damaged");
      }
    }
  }

  private Pem() {}

  /** At least one certificate, in the order of the text. */
  public static List<X509Certificate> certificates(String text) throws CredentialsException {
    List<X509Certificate> found = new ArrayList<>();
    for (Block block : blocks(text)) {
      if (block.type().equals("CERTIFICATE")) {
        try {
          found.add(
              (X509Certificate)
                  CertificateFactory.getInstance("X.509")
                      .generateCertificate(new ByteArrayInputStream(block.bytes())));
        } catch (CertificateException e) {
          throw new CredentialsException("certificate " + (found.size() + 1) + " is damaged");
        }
      }
    }
    if (found.isEmpty()) {
      throw new CredentialsException("no PEM certificate found");
    }
    return List.copyOf(found);
  }

  /** The first key, be it PKCS #8, PKCS #1 or SEC 1. */
  public static PrivateKey privateKey(String text) throws CredentialsException {
    for (Block block : blocks(text)) {
      if (block.type().endsWith("PRIVATE KEY")) {
        if (block.type().startsWith("ENCRYPTED") || block.body().contains("Proc-Type:")) {
          throw new CredentialsException("the private key is encrypted; give one with no password");
        }
        try {
          return decode(block);
        } catch (IOException | GeneralSecurityException | RuntimeException e) {
          throw new CredentialsException(
              "the private key is damaged, or is not an RSA, ECDSA or Ed25519 key");
        }
      }
    }
    throw new CredentialsException("no PEM private key found");
  }

  /** Also checks that the two belong together, which they may not halfway through a rotation. */
  public static CertifiedKey certifiedKey(String certificates, String key)
      throws CredentialsException {
    CertifiedKey pair = new CertifiedKey(privateKey(key), certificates(certificates));
    if (!belongTogether(pair)) {
      throw new CredentialsException("the private key does not match the certificate");
    }
    return pair;
  }

  public static String encode(List<X509Certificate> certificates) {
    StringBuilder text = new StringBuilder();
    for (X509Certificate certificate : certificates) {
      try {
        text.append(encode("CERTIFICATE", certificate.getEncoded()));
      } catch (CertificateEncodingException e) {
        throw new IllegalArgumentException(e);
      }
    }
    return text.toString();
  }

  /** As PKCS #8. */
  public static String encode(PrivateKey key) {
    return encode("PRIVATE KEY", key.getEncoded());
  }

  public static String encode(String type, byte[] der) {
    String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der);
    return "-----BEGIN " + type + "-----\n" + body + "\n-----END " + type + "-----\n";
  }

  static String signatureAlgorithm(PrivateKey key) {
    return switch (key.getAlgorithm()) {
      case "RSA" -> "SHA256withRSA";
      case "EC" -> "SHA256withECDSA";
      default -> "Ed25519";
    };
  }

  private static List<Block> blocks(String text) throws CredentialsException {
    List<Block> blocks = new ArrayList<>();
    Matcher begin = BEGIN.matcher(text);
    for (int from = 0; begin.find(from); ) {
      from = text.indexOf("-----END " + begin.group(1) + "-----", begin.end());
      if (from < 0) {
        throw new CredentialsException("a PEM " + begin.group(1) + " block is cut short");
      }
      blocks.add(new Block(begin.group(1), text.substring(begin.end(), from)));
    }
    return blocks;
  }

  private static PrivateKey decode(Block block)
      throws IOException, GeneralSecurityException, CredentialsException {
    PrivateKeyInfo info =
        switch (block.type()) {
          case "RSA PRIVATE KEY" ->
              new PrivateKeyInfo(
                  new AlgorithmIdentifier(PKCSObjectIdentifiers.rsaEncryption, DERNull.INSTANCE),
                  RSAPrivateKey.getInstance(block.bytes()));
          case "EC PRIVATE KEY" -> {
            ECPrivateKey key = ECPrivateKey.getInstance(block.bytes());
            yield new PrivateKeyInfo(
                new AlgorithmIdentifier(
                    X9ObjectIdentifiers.id_ecPublicKey, key.getParametersObject()),
                key);
          }
          default -> PrivateKeyInfo.getInstance(block.bytes());
        };
    String algorithm =
        switch (info.getPrivateKeyAlgorithm().getAlgorithm().getId()) {
          case "1.2.840.113549.1.1.1" -> "RSA";
          case "1.2.840.10045.2.1" -> "EC";
          default -> "Ed25519";
        };
    return KeyFactory.getInstance(algorithm)
        .generatePrivate(new PKCS8EncodedKeySpec(info.getEncoded()));
  }

  private static boolean belongTogether(CertifiedKey pair) {
    byte[] message = "usher".getBytes(US_ASCII);
    try {
      Signature signature = Signature.getInstance(signatureAlgorithm(pair.key()));
      signature.initSign(pair.key());
      signature.update(message);
      byte[] signed = signature.sign();
      signature.initVerify(pair.leaf().getPublicKey());
      signature.update(message);
      return signature.verify(signed);
    } catch (GeneralSecurityException e) {
      return false;
    }
  }
}
