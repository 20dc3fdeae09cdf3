package usher.files.credentials;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.CertificateEncodingException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.util.encoders.DecoderException;
import org.bouncycastle.util.io.pem.PemObject;
import org.bouncycastle.util.io.pem.PemReader;
import org.bouncycastle.util.io.pem.PemWriter;
import usher.files.BadInputException;

/**
 * Certificates and private keys as PEM text. Like Go's reader, it passes over other text and other
 * kinds of block, so one file may hold both. No message quotes the input, which may be a key.
 */
public final class Pem {
  private static final Pattern BOUNDARY = Pattern.compile("-----(BEGIN|END) [A-Z0-9 ]++-----");

  /** RSA, ECDSA and Ed25519. */
  private static final Set<String> KEY_ALGORITHMS =
      Set.of("1.2.840.113549.1.1.1", "1.2.840.10045.2.1", "1.3.101.112");

  private Pem() {}

  /** At least one certificate, in the order of the text. */
  public static List<X509Certificate> certificates(String text) throws BadInputException {
    List<X509Certificate> found = new ArrayList<>();
    for (PemObject block : blocks(text)) {
      if (block.getType().equals("CERTIFICATE")) {
        try {
          found.add(
              (X509Certificate)
                  CertificateFactory.getInstance("X.509")
                      .generateCertificate(new ByteArrayInputStream(block.getContent())));
        } catch (CertificateException e) {
          throw new BadInputException("certificate " + (found.size() + 1) + " is damaged");
        }
      }
    }
    if (found.isEmpty()) {
      throw new BadInputException("no PEM certificate found");
    }
    return List.copyOf(found);
  }

  /** The first key, be it PKCS #8, PKCS #1 or SEC 1. */
  public static PrivateKey privateKey(String text) throws BadInputException {
    for (PemObject block : blocks(text)) {
      if (block.getType().endsWith("PRIVATE KEY")) {
        if (block.getType().startsWith("ENCRYPTED") || !block.getHeaders().isEmpty()) {
          throw new BadInputException("the private key is encrypted; give one with no password");
        }
        try {
          return decode(block);
        } catch (IOException | RuntimeException e) {
          throw new BadInputException(
              "the private key is damaged, or is not an RSA, ECDSA or Ed25519 key");
        }
      }
    }
    throw new BadInputException("no PEM private key found");
  }

  /** Also checks that the two belong together, which they may not halfway through a rotation. */
  public static CertifiedKey certifiedKey(String certificates, String key)
      throws BadInputException {
    return certifiedKey(certificates(certificates), key);
  }

  static CertifiedKey certifiedKey(List<X509Certificate> chain, String key)
      throws BadInputException {
    CertifiedKey pair = new CertifiedKey(privateKey(key), chain);
    if (!belongTogether(pair)) {
      throw new BadInputException("the private key does not match the certificate");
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
    StringWriter text = new StringWriter();
    try (PemWriter writer = new PemWriter(text)) {
      writer.writeObject(new PemObject(type, der));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }

  static String signatureAlgorithm(PrivateKey key) {
    return switch (key.getAlgorithm()) {
      case "RSA" -> "SHA256withRSA";
      case "EC" -> "SHA256withECDSA";
      default -> "Ed25519";
    };
  }

  private static List<PemObject> blocks(String text) throws BadInputException {
    // The reader would silently pass over a block that is indented, or joined to the one before.
    String apart = BOUNDARY.matcher(text).replaceAll("\n$0\n");
    List<PemObject> blocks = new ArrayList<>();
    try (PemReader reader = new PemReader(new StringReader(apart))) {
      for (PemObject block; (block = reader.readPemObject()) != null; ) {
        blocks.add(block);
      }
    } catch (IOException | DecoderException e) {
      throw new BadInputException("PEM block " + (blocks.size() + 1) + " is damaged or cut short");
    }
    return blocks;
  }

  /** One block at a time, since the parser fails on kinds that it does not know. */
  private static PrivateKey decode(PemObject block) throws IOException {
    Object parsed =
        new PEMParser(new StringReader(encode(block.getType(), block.getContent()))).readObject();
    PrivateKeyInfo info =
        parsed instanceof PEMKeyPair pair ? pair.getPrivateKeyInfo() : (PrivateKeyInfo) parsed;
    if (!KEY_ALGORITHMS.contains(info.getPrivateKeyAlgorithm().getAlgorithm().getId())) {
      throw new IOException("another algorithm");
    }
    return new JcaPEMKeyConverter().getPrivateKey(info);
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
