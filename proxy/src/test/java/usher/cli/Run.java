package usher.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;

/** A command that has run in this JVM, with no environment but the one given. */
record Run(int status, String out, String err) {
  static Run of(Map<String, String> environment, String... arguments) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int status =
        Main.commandLine(environment, arguments)
            .setOut(new PrintWriter(out))
            .setErr(new PrintWriter(err))
            .execute(arguments);
    return new Run(status, out.toString(), err.toString());
  }

  String succeeded() {
    assertThat(status).as(err).isZero();
    return out;
  }

  void failedInOneLine(int expectedStatus, String... parts) {
    assertThat(err).startsWith("usher: ").hasLineCount(1).contains(parts);
    assertThat(status).isEqualTo(expectedStatus);
    assertThat(out).isEmpty();
  }
}
