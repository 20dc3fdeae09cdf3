package usher.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import usher.files.TextFiles;
import usher.files.credentials.Certificates;
import usher.files.credentials.CertifiedKey;

class StateDirTest {
  private static final RunningUsher USHER =
      new RunningUsher(
          new Address("::1", 1),
          new Address("127.0.0.1", 2),
          "https://server",
          Path.of("/tls.crt"));

  @TempDir Path folder;

  @Test
  void secretsAreMadeOnceAndKeptPrivate() throws IOException {
    Path root = folder.resolve("new/state");
    String token = StateDir.open(root).adminToken();
    CertifiedKey certificate = OwnCertificate.obtain(StateDir.open(root), Settings.DEFAULT_LISTEN);

    assertThat(StateDir.open(root).adminToken()).isEqualTo(token).hasSize(64);
    assertThat(OwnCertificate.obtain(StateDir.open(root), Settings.DEFAULT_LISTEN))
        .isEqualTo(certificate);
    assertThat(mode(root)).isEqualTo("rwx------");
    for (String secret : new String[] {"admin-token", "serving.pem", "serving-ca.pem"}) {
      assertThat(mode(root.resolve(secret))).isEqualTo("rw-------");
    }
  }

  @Test
  void aNewAddressGetsANewCertificateFromTheSameAuthority() throws IOException {
    StateDir state = StateDir.open(folder);
    CertifiedKey before = OwnCertificate.obtain(state, Settings.DEFAULT_LISTEN);
    CertifiedKey after = OwnCertificate.obtain(state, new Address("usher.example", 443));
    assertThat(Certificates.covers(before.leaf(), "usher.example")).isFalse();
    assertThat(Certificates.covers(after.leaf(), "usher.example")).isTrue();
    assertThat(after.chain().get(1)).isEqualTo(before.chain().get(1));
  }

  @Test
  void refusesWhatItCannotUse() throws IOException {
    Files.writeString(folder.resolve("admin-token"), "\n");
    assertThatThrownBy(() -> StateDir.open(folder).adminToken())
        .hasMessageContaining("must hold one word");
    Files.writeString(folder.resolve("format"), "2\n");
    assertThatThrownBy(() -> StateDir.open(folder))
        .hasMessageContaining("another version of usher");
    assertThatThrownBy(() -> StateDir.open(folder.resolve("format")))
        .hasMessageEndingWith("is not a folder");
  }

  @Test
  void anUsherIsKnownUntilItCloses() throws IOException {
    Closeable announced = USHER.announce(StateDir.open(folder));
    assertThat(RunningUsher.all(folder)).containsExactly(USHER);
    announced.close();
    assertThat(RunningUsher.all(folder)).isEmpty();
  }

  @Test
  void opensWholeAfterAKillInTheMiddleOfWriting() throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    Process writer =
        new ProcessBuilder(
                java,
                "-cp",
                System.getProperty("java.class.path"),
                Writer.class.getName(),
                folder.toString())
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    String token;
    try (BufferedReader out = writer.inputReader()) {
      token = out.readLine();
      assertThat(RunningUsher.all(folder)).containsExactly(USHER);
      // Each read sees what a kill at that moment would leave.
      for (int i = 0; i < 200; i++) {
        assertThat(Files.readAllBytes(folder.resolve("fact")).length).isEqualTo(Writer.SIZE);
      }
    } finally {
      writer.destroyForcibly().waitFor();
    }
    Files.writeString(folder.resolve(".usher-1.tmp"), "half");

    assertThat(StateDir.open(folder).adminToken()).isEqualTo(token);
    assertThat(folder.resolve("fact")).hasSize(Writer.SIZE);
    assertThat(folder).isDirectoryNotContaining("glob:**/" + TextFiles.DRAFTS);
    assertThat(RunningUsher.all(folder)).isEmpty();
  }

  private static String mode(Path path) throws IOException {
    return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
  }

  /** Rewrites one file until it is killed. */
  static final class Writer {
    static final int SIZE = 1 << 20;

    public static void main(String[] args) throws IOException {
      StateDir state = StateDir.open(Path.of(args[0]));
      try (Closeable announced = USHER.announce(state)) {
        state.replace(state.resolve("fact"), "a".repeat(SIZE));
        System.out.println(state.adminToken());
        for (int i = 0; i < 100_000; i++) {
          state.replace(state.resolve("fact"), "b".repeat(SIZE));
        }
      }
    }
  }
}
