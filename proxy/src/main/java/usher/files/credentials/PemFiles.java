package usher.files.credentials;

import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.List;
import usher.files.BadInputException;
import usher.files.Snapshot;

/** A certificate chain and its key on disk, perhaps in one file. Errors name the file. */
public record PemFiles(Path certificate, Path key) {
  public CertifiedKey load(Snapshot files) throws BadInputException {
    loadCertificates(certificate, files);
    try {
      return Pem.certifiedKey(files.read(certificate), files.read(key));
    } catch (CredentialsException e) {
      throw new CredentialsException(key + ": " + e.getMessage());
    }
  }

  public static List<X509Certificate> loadCertificates(Path file, Snapshot files)
      throws BadInputException {
    try {
      return Pem.certificates(files.read(file));
    } catch (CredentialsException e) {
      throw new CredentialsException(file + ": " + e.getMessage());
    }
  }
}
