package usher.files.credentials;

import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.List;
import usher.files.BadInputException;
import usher.files.Snapshot;

/** A certificate chain and its key on disk, perhaps in one file. Errors name the file. */
public record PemFiles(Path certificate, Path key) {
  public CertifiedKey load(Snapshot files) throws BadInputException {
    List<X509Certificate> chain = loadCertificates(certificate, files);
    String text = files.read(key);
    try {
      return Pem.certifiedKey(chain, text);
    } catch (BadInputException e) {
      throw new BadInputException(key + ": " + e.getMessage());
    }
  }

  public static List<X509Certificate> loadCertificates(Path file, Snapshot files)
      throws BadInputException {
    String text = files.read(file);
    try {
      return Pem.certificates(text);
    } catch (BadInputException e) {
      throw new BadInputException(file + ": " + e.getMessage());
    }
  }
}
