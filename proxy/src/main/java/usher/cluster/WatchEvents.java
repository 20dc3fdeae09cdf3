package usher.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import usher.files.Documents;
import usher.proxy.upstream.ApiClient;

/** One JSON watch. An event loop splits it into lines, and the reflector's thread parses them. */
final class WatchEvents implements ApiClient.StreamListener, AutoCloseable {
  private static final Duration LIFETIME = Duration.ofMinutes(5);
  private static final Duration OVERTIME = Duration.ofSeconds(10);
  private static final long MAX_HELD_BYTES = 16 << 20;

  /** An empty one ends the watch. */
  private final BlockingQueue<Optional<byte[]>> lines = new LinkedBlockingQueue<>();

  private final AtomicLong heldBytes = new AtomicLong();
  private final long deadline = System.nanoTime() + LIFETIME.plus(OVERTIME).toNanos();
  private final ApiClient.Stream stream;

  // The event loop's.
  private final ByteArrayOutputStream partial = new ByteArrayOutputStream();
  private boolean ended;

  WatchEvents(ApiClient api, String collection, String version) {
    String query =
        "watch=true&timeoutSeconds="
            + LIFETIME.toSeconds()
            + "&resourceVersion="
            + URLEncoder.encode(version, UTF_8);
    stream = api.stream(collection + (collection.contains("?") ? "&" : "?") + query, this);
  }

  /** Waits for the next event. Null once the watch has ended, or should have. */
  @Nullable JsonNode next() throws IOException, InterruptedException {
    Optional<byte[]> line = lines.poll(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
    if (line == null || line.isEmpty()) {
      return null;
    }
    heldBytes.addAndGet(-line.get().length);
    return Documents.readTree("a watch event", new String(line.get(), UTF_8));
  }

  boolean hasMore() {
    Optional<byte[]> line = lines.peek();
    return line != null && line.isPresent();
  }

  @Override
  public void onStatus(int status) {
    if (status != 200) {
      end();
    }
  }

  @Override
  public void onBytes(byte[] bytes) {
    if (ended || heldBytes.addAndGet(bytes.length) > MAX_HELD_BYTES) {
      end();
      return;
    }
    int start = 0;
    for (int i = 0; i < bytes.length; i++) {
      if (bytes[i] == '\n') {
        partial.write(bytes, start, i + 1 - start);
        lines.add(Optional.of(partial.toByteArray()));
        partial.reset();
        start = i + 1;
      }
    }
    partial.write(bytes, start, bytes.length - start);
  }

  @Override
  public void onEnd(@Nullable Throwable failure) {
    end();
  }

  @Override
  public void close() {
    stream.cancel();
  }

  private void end() {
    if (!ended) {
      ended = true;
      lines.add(Optional.empty());
    }
  }
}
