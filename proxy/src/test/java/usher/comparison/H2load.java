package usher.comparison;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import usher.lab.Child;

/** Runs h2load with an ordinary user's token, and fails if any request does not succeed. */
record H2load(Testbed bed) {
  /** The backends' only success for these paths is 200. */
  private static final Pattern ALL_WELL =
      Pattern.compile(
          " ([1-9]\\d*) succeeded, 0 failed, 0 errored, 0 timeout\\s+"
              + "status codes: \\d+ 2xx, 0 3xx, 0 4xx, 0 5xx");

  /** Returns how many requests were answered. */
  long flatOut(int port, String path, int connections, int streams, Duration time) {
    return run(Testbed.url(port) + path, time, "-c" + connections, "-m" + streams);
  }

  /** The latencies of 1,000 GETs a second on one connection, in microseconds and in order. */
  long[] paced(int port, Duration time) {
    Path log = bed.workspace.file("latencies");
    run(Testbed.url(port) + Content.OBJECT_PATH, time, "-m100", "--rps=1000", "--log-file=" + log);
    return take(log)
        .lines()
        .mapToLong(line -> Long.parseLong(line.split("\t", -1)[2]))
        .sorted()
        .toArray();
  }

  private long run(String url, Duration time, String... options) {
    ProcessBuilder command =
        new ProcessBuilder(
            "h2load",
            url,
            "--duration=" + time.toMillis() + "ms",
            "--header=accept: application/json, */*",
            "--header=authorization: " + bed.authorization(0));
    command.command().addAll(List.of(options));
    Path log = bed.workspace.file("h2load.log");
    try (Child child = Child.start("h2load", command, log)) {
      child.awaitSuccess(time.plusMinutes(1));
    }
    String report = take(log);
    Matcher allWell = ALL_WELL.matcher(report);
    if (!allWell.find()) {
      throw new AssertionError("not every answer from " + url + " was a 200:\n" + report);
    }
    return Long.parseLong(allWell.group(1));
  }

  private static String take(Path file) {
    try {
      String text = Files.readString(file);
      Files.delete(file);
      return text;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
