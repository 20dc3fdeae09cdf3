package usher.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.e2e.Cluster.PLANE;
import static usher.e2e.Cluster.eventually;

import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import usher.files.credentials.CertifiedKey;
import usher.files.credentials.Pem;
import usher.lab.Child;
import usher.lab.Pki;
import usher.testing.Command;

/** A copy of what the release left behind, in a folder where today's jar can run on it. */
record Released(Path folder) {
  private static final Path FIXTURES = Path.of("src/test/resources/released");
  private static final Pattern READY = Pattern.compile("Ready on (\\S+), admin on (\\S+)");

  /** {@code usher serve}, once it is ready. */
  record Running(Child process, URI url, URI adminUrl) implements AutoCloseable {
    @Override
    public void close() {
      process.close();
    }
  }

  static Released copyTo(Path folder, URI server) throws IOException {
    Released copy = new Released(folder.toRealPath());
    try (Stream<Path> files = Files.walk(FIXTURES)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        copy.write(
            FIXTURES.relativize(file).toString(),
            Files.readString(file)
                .replace("${folder}", copy.folder.toString())
                .replace("${server}", server.toString()));
      }
    }
    for (String name :
        List.of("ca.crt", "server.crt", "server.key", "front-proxy.crt", "front-proxy.key")) {
      copy.write(name, PLANE.workspace().read(name));
    }
    copy.write("token", PLANE.pki().token(Pki.ADMIN));
    // The caches count for a cluster that still has one of the authorities that it had then.
    copy.write(
        "authorities.crt", copy.read("ca.crt") + Pem.encode(copy.pair("client-ca.pem").chain()));
    return copy;
  }

  /** As the release wrote it, whatever has become of the copy. */
  static String original(String name) throws IOException {
    return Files.readString(FIXTURES.resolve(name));
  }

  String read(String name) throws IOException {
    return Files.readString(folder.resolve(name));
  }

  void write(String name, String text) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    Files.writeString(folder.resolve(name), text);
  }

  JsonNode json(String name) throws IOException {
    return JsonMapper.shared().readTree(read(name));
  }

  CertifiedKey pair(String name) throws IOException {
    return Pem.certifiedKey(read(name), read(name));
  }

  /** The lines of a list, split into columns. */
  List<List<String>> table(String name, String separator) throws IOException {
    return read(name)
        .lines()
        .filter(line -> !line.startsWith("#"))
        .map(line -> Stream.of(line.split(separator, -1)).map(String::strip).toList())
        .toList();
  }

  Running serve(String settings) throws IOException {
    Child process =
        Child.start("usher", usher("serve", "--config=" + settings), folder.resolve("log"));
    try {
      eventually().until(() -> READY.matcher(read("log")).find() || !process.isAlive());
      Matcher ready = READY.matcher(read("log"));
      assertThat(ready.find()).as(read("log")).isTrue();
      return new Running(process, URI.create(ready.group(1)), URI.create(ready.group(2)));
    } catch (RuntimeException | AssertionError e) {
      process.close();
      throw e;
    }
  }

  String run(String... arguments) {
    return Command.run(usher(arguments), new byte[0]).succeeded();
  }

  /** Trusts only the CA that the release made for itself. {@code key} may be null. */
  HttpClient client(CertifiedKey key) throws IOException {
    SslContextBuilder tls =
        SslContextBuilder.forClient()
            .sslProvider(SslProvider.JDK)
            .trustManager(Pem.certificates(original("state/serving-ca.crt")));
    if (key != null) {
      tls.keyManager(key.key(), key.chain());
    }
    return HttpClient.newBuilder().sslContext(((JdkSslContext) tls.build()).context()).build();
  }

  private ProcessBuilder usher(String... arguments) {
    return Jar.usher(arguments).directory(folder.toFile());
  }
}
