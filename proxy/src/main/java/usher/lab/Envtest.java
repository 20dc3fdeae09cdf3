package usher.lab;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Installs from the Kubernetes project's envtest archive, once its checksum matches. */
record Envtest(URI archive, String sha512) implements ProgramCache.Source {
  static final String ENTRY = "envtest-v1.34.1";

  private static final String RELEASES =
      "https://github.com/kubernetes-sigs/controller-tools/releases/download/";
  private static final int SILENCE_MILLIS = 30_000;

  // As published in that repository's envtest-releases.yaml.
  private static final Map<String, String> SHA512 =
      Map.of(
          "linux-amd64",
          "c5e7c237ae18a8c65d0df1214b864ecd19aa9ff4f1383dbd477c202546d778c0f74efe15750ec38f57d8de26ba17cd62f404446cdd3c975399a5d4589de35cdd",
          "linux-arm64",
          "bf13d2456183e66d084e28e1c9eed6a408fb77a06d8d1fd0461a7d9bc0c90b63d29ea67870b28f80d1f992acb026007d6f43987753c859c81d6a78bc1ca2c903",
          "darwin-amd64",
          "d9e0464dc1708c36ab41147b5e364c8b8e201eafc14c299dcbe58ebeaa82c651b8e834647167a951ded8c6d08c616aadbae1673a54743f9c8fa15a278c78c0c0",
          "darwin-arm64",
          "43d7c10b74100d20044df7c73be03e26f8243a9cb7c1d3035e581ee7bb0c7ffcaf759b9e182186b5bb2f47d1608835414ca443181a02d9ecb6c9cf04b43e3809");

  /** The archive for this machine, if there is one. */
  static Optional<Envtest> published() {
    return published(System.getProperty("os.name"), System.getProperty("os.arch"));
  }

  static Optional<Envtest> published(String os, String architecture) {
    String platform =
        Map.of("Linux", "linux", "Mac OS X", "darwin").getOrDefault(os, os)
            + "-"
            + Map.of("x86_64", "amd64", "aarch64", "arm64")
                .getOrDefault(architecture, architecture);
    String url = RELEASES + ENTRY + "/" + ENTRY + "-" + platform + ".tar.gz";
    return Optional.ofNullable(SHA512.get(platform)).map(sum -> new Envtest(URI.create(url), sum));
  }

  @Override
  public String entry() {
    return ENTRY;
  }

  @Override
  public String origin() {
    return archive.toString();
  }

  @Override
  public void install(Path prefix, Path scratch) throws IOException {
    Path file = scratch.resolve("envtest.tar.gz");
    if (!download(file).equals(sha512)) {
      throw new LabException(archive + " does not have the published SHA-512");
    }
    Path unpacked = Files.createDirectory(scratch.resolve("unpacked"));
    ProcessBuilder tar = new ProcessBuilder("tar", "-xzf", file.toString());
    try (Child child =
        Child.start("tar", tar.directory(unpacked.toFile()), scratch.resolve("tar.log"))) {
      child.awaitSuccess(Duration.ofMinutes(5));
    }
    Path bin = Files.createDirectories(prefix.resolve("bin"));
    try (Stream<Path> files = Files.walk(unpacked)) {
      for (Path program : files.filter(Files::isRegularFile).toList()) {
        if (Programs.REQUIRED.contains(program.getFileName().toString())) {
          Files.move(program, bin.resolve(program.getFileName()));
        }
      }
    }
  }

  /** Returns the SHA-512 of what arrived. */
  private String download(Path file) throws IOException {
    // Unlike HttpClient's, this timeout also covers a transfer that stalls midway.
    URLConnection connection = archive.toURL().openConnection();
    connection.setConnectTimeout(SILENCE_MILLIS);
    connection.setReadTimeout(SILENCE_MILLIS);
    try (InputStream body = connection.getInputStream()) {
      MessageDigest digest = MessageDigest.getInstance("SHA-512");
      Files.copy(new DigestInputStream(body, digest), file);
      return HexFormat.of().formatHex(digest.digest());
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every JDK has SHA-512", e);
    }
  }
}
