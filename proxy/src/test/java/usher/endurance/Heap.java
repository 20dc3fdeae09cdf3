package usher.endurance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** What is alive in another JVM after a full collection. */
record Heap(long bytes, Map<String, Long> instances) {
  static Heap of(long pid) throws IOException {
    String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
    Process histogram =
        new ProcessBuilder(jcmd, Long.toString(pid), "GC.class_histogram")
            .redirectErrorStream(true)
            .start();
    String text = new String(histogram.getInputStream().readAllBytes(), UTF_8);
    assertThat(text).contains("\nTotal");
    Map<String, Long> instances = new HashMap<>();
    long bytes = 0;
    for (String line : text.lines().toList()) {
      String[] columns = line.strip().split("\\s+", -1);
      if (columns.length >= 4 && columns[0].matches("\\d+:")) {
        instances.put(columns[3], Long.parseLong(columns[1]));
        bytes += Long.parseLong(columns[2]);
      }
    }
    return new Heap(bytes, instances);
  }

  long count(String className) {
    return instances.getOrDefault(className, 0L);
  }
}
