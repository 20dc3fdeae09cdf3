package usher.proxy.http;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import usher.proxy.relay.rig.Call;
import usher.proxy.relay.rig.Peer;
import usher.proxy.relay.rig.Rig;

/** Runs h2spec, the HTTP/2 conformance suite, against the TLS listener. */
@EnabledOnOs(
    value = {OS.LINUX, OS.MAC},
    architectures = {"amd64", "x86_64"},
    disabledReason = "h2spec is packaged for these only")
class H2specIT {
  private static final Pattern SECTION = Pattern.compile(" +([0-9.]+)\\. .*");
  private static final Pattern CASE = Pattern.compile(" +([0-9]+): .*");

  /** A malformed request gets a 400 that says why, where h2spec wants a reset. */
  private static final Set<String> ANSWERED =
      Set.of(
          "http2/8.1/1", // trailers that do not end the stream
          "http2/8.1.2/1", // a name in upper case
          "http2/8.1.2.1/1", // an unknown pseudo-header
          "http2/8.1.2.1/2", // a response's pseudo-header
          "http2/8.1.2.1/3", // a pseudo-header in trailers
          "http2/8.1.2.1/4", // a pseudo-header after a header
          "http2/8.1.2.2/1", // Connection
          "http2/8.1.2.2/2", // TE other than trailers
          "http2/8.1.2.3/1", // an empty path
          "http2/8.1.2.3/2", // no method
          "http2/8.1.2.3/3", // no scheme
          "http2/8.1.2.3/4", // no path
          "http2/8.1.2.3/5", // two methods
          "http2/8.1.2.3/6", // two schemes
          "http2/8.1.2.3/7", // two paths
          "http2/8.1.2.6/1", // a frame not of the declared length
          "http2/8.1.2.6/2"); // frames not of the declared length

  /**
   * A stream that may have been forwarded is reset with INTERNAL_ERROR whatever the fault, since Go
   * sends a request again after PROTOCOL_ERROR. h2spec wants the fault's own code.
   */
  private static final Set<String> RESET_AS_INTERNAL =
      Set.of(
          "http2/5.1/5", // DATA after the end
          "http2/5.1/6", // HEADERS after the end
          "http2/6.1/2", // DATA after the end
          "http2/6.3/2", // PRIORITY of the wrong length
          "http2/6.9/2", // a window update of zero
          "http2/6.9.1/3"); // a stream's window beyond the largest

  @TempDir Path directory;

  @Test
  void everyCasePassesThatUsherDoesNotDepartFromOnPurpose() throws Exception {
    String h2spec = unpack();
    List<String> cases = cases(run(List.of(h2spec, "--strict", "--dryrun")));
    assertThat(cases).containsAll(ANSWERED).containsAll(RESET_AS_INTERNAL);
    cases.removeAll(ANSWERED);
    cases.removeAll(RESET_AS_INTERNAL);

    try (Rig rig = new Rig().scripted(Peer.Version.HTTP2).start()) {
      rig.server.script =
          call -> {
            if (call.awaitEnd() == Call.End.CLEAN) {
              // The cases on flow control are skipped if the body is under five bytes.
              call.reply(200, "{\"kind\":\"Status\"}");
            }
          };
      List<String> command = new ArrayList<>(List.of(h2spec, "--strict", "--tls", "--insecure"));
      command.add("--host=" + rig.relay.address().getAddress().getHostAddress());
      command.add("--port=" + rig.relay.address().getPort());
      command.add("--timeout=10");
      command.addAll(cases);

      assertThat(run(command))
          .contains("%d tests, %<d passed, 0 skipped, 0 failed".formatted(cases.size()));
    }
  }

  /** The names that h2spec takes as arguments, from its outline. */
  private static List<String> cases(String outline) {
    List<String> cases = new ArrayList<>();
    String suite = "";
    String section = "";
    for (String line : outline.lines().toList()) {
      Matcher heading = SECTION.matcher(line);
      Matcher item = CASE.matcher(line);
      if (heading.matches()) {
        section = heading.group(1);
      } else if (item.matches()) {
        cases.add(suite + "/" + section + "/" + item.group(1));
      } else if (!line.isBlank()) {
        suite =
            line.startsWith("Generic") ? "generic" : line.startsWith("HPACK") ? "hpack" : "http2";
      }
    }
    return cases;
  }

  private String unpack() throws IOException, InterruptedException {
    String name = "h2spec_" + (OS.MAC.isCurrentOs() ? "darwin" : "linux") + "_amd64.tar.gz";
    try (InputStream archive = H2specIT.class.getResourceAsStream("/h2spec/2.2.0/" + name)) {
      Files.copy(archive, directory.resolve(name));
    }
    run(List.of("tar", "xzf", name));
    return directory.resolve("h2spec").toString();
  }

  private String run(List<String> command) throws IOException, InterruptedException {
    Path log = directory.resolve("log");
    Process process =
        new ProcessBuilder(command)
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      boolean ended = process.waitFor(3, TimeUnit.MINUTES);
      String output = Files.readString(log);
      assertThat(ended && process.exitValue() == 0).as("success of %s", output).isTrue();
      return output;
    } finally {
      process.destroyForcibly();
    }
  }
}
