package usher.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import usher.testing.Command;

/** Finding and installing, with stand-in programs and an archive served from loopback. */
class ProgramsTest {
  @TempDir Path home;

  private final Map<String, String> environment = new HashMap<>();
  private final AtomicInteger downloads = new AtomicInteger();
  private HttpServer server;
  private Envtest envtest;
  private volatile int bytesWithheld;

  @BeforeEach
  void serveArchive() throws Exception {
    environment.put("HOME", home.toString());
    programsIn(home.resolve("controller-tools/envtest"));
    ProcessBuilder tar = new ProcessBuilder("tar", "-czf", "-", "controller-tools");
    byte[] archive = Command.run(tar.directory(home.toFile()), new byte[0]).bytes();
    server = HttpServer.create(Ports.address(0), 0);
    server.createContext(
        "/",
        exchange -> {
          downloads.incrementAndGet();
          byte[] body = Arrays.copyOf(archive, archive.length - bytesWithheld);
          exchange.sendResponseHeaders(200, body.length);
          exchange.getResponseBody().write(body);
          exchange.close();
        });
    server.start();
    envtest =
        new Envtest(
            URI.create("http://127.0.0.1:" + server.getAddress().getPort() + "/envtest.tar.gz"),
            HexFormat.of().formatHex(MessageDigest.getInstance("SHA-512").digest(archive)));
  }

  @AfterEach
  void stopServing() {
    server.stop(0);
  }

  @Test
  void prefersAssetsThenPath() throws IOException {
    Path assets = home.resolve("assets");
    script(assets.resolve("etcd"), "");
    environment.put("KUBEBUILDER_ASSETS", assets.toString());
    environment.put("PATH", programsIn(home.resolve("bin")).toString());

    Programs programs = locate();

    assertThat(programs.get("etcd")).hasParent(assets);
    assertThat(programs.get("kubectl")).hasParent(home.resolve("bin"));
    assertThat(downloads).hasValue(0);
  }

  @Test
  void passesOverAnEtcdTooOldForStreamingLists() throws IOException {
    environment.put("PATH", programsIn(home.resolve("bin")).toString());
    script(home.resolve("bin/etcd"), "echo 'etcd Version: 3.4.16'");

    assertThat(locate().get("etcd").toString()).contains("envtest");
  }

  @Test
  void installsTheArchiveOnceForAllWhoAskTogether() {
    environment.put("XDG_CACHE_HOME", home.resolve("x d g").toString());

    var found =
        Stream.generate(
                () -> CompletableFuture.supplyAsync(this::locate, task -> new Thread(task).start()))
            .limit(4)
            .toList();

    assertThat(found.stream().map(programs -> programs.join().get("kube-apiserver")))
        .containsOnly(home.resolve("x d g/usher/envtest-v1.34.1/bin/kube-apiserver"));
    assertThat(Command.run(new ProcessBuilder(locate().get("etcd").toString()), new byte[0]).out())
        .isEqualTo("etcd\n");
    assertThat(downloads).hasValue(1);
  }

  @Test
  void refusesADamagedArchiveAndCachesNothingOfIt() {
    bytesWithheld = 1;
    assertThatThrownBy(this::locate)
        .isInstanceOf(LabException.class)
        .hasMessageContainingAll("SHA-512", "KUBEBUILDER_ASSETS");
    assertThat(home.resolve(".cache/usher").toFile().list()).containsExactly("install.lock");

    bytesWithheld = 0;
    assertThat(locate().complete()).isTrue();
  }

  @Test
  void replacesWhatAnInterruptedInstallLeft() throws IOException {
    script(home.resolve(".cache/usher/partial/1/prefix/bin/etcd"), "");
    script(home.resolve(".cache/usher/envtest-v1.34.1/bin/etcd"), "");

    assertThat(locate().complete()).isTrue();
    assertThat(home.resolve(".cache/usher/partial")).doesNotExist();
  }

  @Test
  void prefersCondaToTheArchive() throws IOException {
    installer(
        "mkdir \"$4\" && cp -R '"
            + programsIn(home.resolve("packages"))
            + "' \"$4/bin\" && rm \"$4/bin/etcd\"");

    Path etcd = locate().get("etcd");
    assertThat(etcd).isEqualTo(home.resolve(".cache/usher/conda-1.34.3-etcd-3.5/bin/etcd"));
    assertThat(etcd).content().contains("from Debian");
    assertThat(downloads).hasValue(0);
  }

  @Test
  void fallsBackWhenCondaFailsHalfway() throws IOException {
    installer("mkdir -p \"$4/bin\"; echo 'disk full'; exit 1");

    assertThatThrownBy(() -> Programs.locate(environment, Optional.empty(), line -> {}))
        .hasMessageContaining("micromamba ended with status 1: disk full");
    assertThat(locate().get("etcd").toString()).contains("envtest");
    assertThat(home.resolve(".cache/usher/conda-1.34.3-etcd-3.5")).doesNotExist();
  }

  @Test
  void namesTheArchiveOfEachPlatform() {
    assertThat(Envtest.published("Mac OS X", "aarch64").orElseThrow().origin())
        .endsWith("/envtest-v1.34.1/envtest-v1.34.1-darwin-arm64.tar.gz");
    assertThat(Envtest.published("Linux", "amd64").orElseThrow().origin())
        .endsWith("-linux-amd64.tar.gz");
    assertThat(Envtest.published("Linux", "riscv64")).isEmpty();
  }

  private Programs locate() {
    return Programs.locate(environment, Optional.of(envtest), line -> {});
  }

  private void installer(String body) throws IOException {
    script(home.resolve("bin/micromamba"), body);
    script(home.resolve("bin/apt-get"), "echo file:/debian/");
    script(home.resolve("packages-etcd/etcd"), "echo from Debian");
    script(
        home.resolve("bin/dpkg-deb"),
        "mkdir usr && cp -R '" + home.resolve("packages-etcd") + "' usr/bin");
    environment.put("PATH", home.resolve("bin") + ":/usr/bin:/bin");
  }

  private static Path programsIn(Path folder) throws IOException {
    for (String name : Programs.REQUIRED) {
      script(folder.resolve(name), "echo " + name);
    }
    return folder;
  }

  private static void script(Path file, String body) throws IOException {
    Files.createDirectories(file.getParent());
    assertThat(Files.writeString(file, "#!/bin/sh\n" + body + "\n").toFile().setExecutable(true))
        .isTrue();
  }
}
