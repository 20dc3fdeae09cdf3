package usher.ops.accesslog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import usher.core.admission.Admission;
import usher.core.admission.ShadowResult;
import usher.core.cost.WorkEstimate;
import usher.core.request.Reason;
import usher.core.request.Refusal;
import usher.testing.Requests;

@Timeout(60)
class AccessLogTest {
  @TempDir Path folder;
  private final AtomicLong written = new AtomicLong();

  @Test
  void aStuckSinkCostsLinesAndNothingElse() {
    CompletableFuture<Void> freed = new CompletableFuture<>();
    try (AccessLog log =
        new AccessLog(
            lines -> {
              freed.join();
              count(lines);
            })) {
      for (int i = 0; i < 2000; i++) {
        log.accept(report("a", null));
      }
      // What the writer has already turned into text is one batch.
      long room = AccessLog.MAX_BACKLOG_BYTES / Line.weigh(report("a", null));
      assertThat(log.dropped()).isBetween(2000 - room - 400, 2000 - room);

      freed.complete(null);
      await().forever().until(() -> written.get() + log.dropped() == 2000);
    }
  }

  @Test
  void linesThatCannotBeWrittenAreCountedAndLaterOnesAreWritten() {
    AtomicBoolean full = new AtomicBoolean(true);
    try (AccessLog log =
        new AccessLog(
            lines -> {
              if (full.get()) {
                throw new IOException("No space left on device");
              }
              count(lines);
            })) {
      log.accept(report("a", null));
      await().forever().until(() -> log.dropped() == 1);
      full.set(false);
      log.accept(report("b", null));
      await().forever().until(() -> written.get() == 1);
    }
  }

  @Test
  void aFileThatIsMovedAwayIsMadeAgain() throws IOException {
    Path file = folder.resolve("access.log");
    Path old = folder.resolve("access.log.1");
    try (AccessLog log = AccessLog.open(file)) {
      log.accept(report("before", null));
      await().forever().until(() -> Files.size(file) > 0);
      Files.move(file, old);
      log.accept(report("after", null));
      await().forever().until(() -> Files.exists(file) && Files.size(file) > 0);
    }

    assertThat(old).content().hasLineCount(1).contains("\"user\":\"before\"");
    assertThat(file).content().hasLineCount(1).contains("\"user\":\"after\"");
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
        .isEqualTo("rw-------");
  }

  @Test
  void aLineWaitsForWhatEnforcingWouldHaveDone() {
    CompletableFuture<String> line = new CompletableFuture<>();
    CompletableFuture<ShadowResult> shadow = new CompletableFuture<>();
    try (AccessLog log = new AccessLog(lines -> line.complete(new String(lines, UTF_8)))) {
      log.accept(
          report(
              "a", new Admission.Admitted(null, "s", "l", 0, WorkEstimate.NOTHING, "", 0, shadow)));
      shadow.complete(new ShadowResult(15_000_000_000L, new Refusal(Reason.TIME_OUT, "", 1)));

      assertThat(line.join())
          .contains(
              "\"outcome\":\"forwarded\"",
              "\"ifEnforced\":{\"outcome\":\"refused\",\"reason\":\"time-out\",\"waitMillis\":15000.0}}\n");
    }
  }

  @Test
  void aPathThatCannotBeWrittenIsNamed() {
    Path file = folder.resolve("missing/access.log");
    assertThatThrownBy(() -> AccessLog.open(file))
        .hasMessageStartingWith("cannot write " + file + " (accessLog): ");
  }

  private void count(byte[] lines) {
    written.addAndGet(new String(lines, UTF_8).lines().count());
  }

  private static Report report(String user, Admission.Decision admission) {
    return new Report(
        "127.0.0.1",
        "GET",
        "kubectl/1",
        Requests.parse("GET", "/api/v1/pods"),
        Requests.user(user),
        admission,
        null,
        200,
        true,
        "id",
        30_000,
        5,
        1000);
  }
}
