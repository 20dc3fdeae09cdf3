package usher.lab.storm;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import usher.lab.LabException;

/** What a process has used, as the operating system tells it. */
final class Usage {
  private static final Pattern PEAK = Pattern.compile("VmHWM:\\s*(\\d+) kB");

  private Usage() {}

  static Duration cpu(long pid) {
    return ProcessHandle.of(pid).flatMap(p -> p.info().totalCpuDuration()).orElse(Duration.ZERO);
  }

  /** The peak so far on Linux. Elsewhere it is the present size, so ask often and keep the most. */
  static long residentMegabytes(long pid) {
    try {
      Path status = Path.of("/proc", Long.toString(pid), "status");
      if (Files.exists(status)) {
        Matcher peak = PEAK.matcher(Files.readString(status));
        return peak.find() ? Long.parseLong(peak.group(1)) / 1024 : 0;
      }
      Process ps = new ProcessBuilder("ps", "-o", "rss=", "-p", Long.toString(pid)).start();
      try (InputStream output = ps.getInputStream()) {
        return Long.parseLong(new String(output.readAllBytes(), US_ASCII).strip()) / 1024;
      }
    } catch (IOException | NumberFormatException e) {
      throw new LabException("cannot read the memory of process " + pid, e);
    }
  }
}
