package usher.e2e;

import java.net.http.HttpClient;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import usher.lab.Api;
import usher.lab.LabException;
import usher.proxy.relay.rig.Rig;

/** Steady reads that never retry, and what became of them. */
final class Readers implements AutoCloseable {
  final AtomicInteger served = new AtomicInteger();
  final List<String> failures = new CopyOnWriteArrayList<>();
  private final List<CompletableFuture<Void>> threads;
  private volatile boolean stopped;

  Readers(Api api, String target, int count) {
    threads = Stream.generate(() -> Rig.background(() -> read(api, target))).limit(count).toList();
  }

  void awaitMore(int reads) {
    int goal = served.get() + reads;
    Rig.eventually().until(() -> served.get() >= goal);
  }

  @Override
  public void close() {
    stopped = true;
    threads.forEach(CompletableFuture::join);
  }

  private void read(Api api, String target) {
    while (!stopped && failures.size() < 100) {
      try {
        // The JDK's HTTP/2 client takes a graceful GOAWAY for a failure.
        HttpResponse<String> answer =
            api.send(api.request(target).version(HttpClient.Version.HTTP_1_1));
        if (answer.statusCode() == 200) {
          served.incrementAndGet();
        } else {
          failures.add(answer.statusCode() + " " + answer.body());
        }
      } catch (LabException e) {
        failures.add(e.getMessage());
      }
    }
  }
}
