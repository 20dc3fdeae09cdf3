package usher.cluster;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import usher.files.Documents;
import usher.files.Node;
import usher.proxy.upstream.ApiClient;

/**
 * Lists one small collection, watches it, and lists again whenever the watch ends. Where watching
 * is forbidden that amounts to polling. It has a thread of its own, on which the listener runs and
 * may block; only the first list is taken on the caller's.
 */
final class Reflector implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(Reflector.class);
  private static final Duration FIRST_TIMEOUT = Duration.ofSeconds(10);
  private static final Duration TIMEOUT = Duration.ofSeconds(20);

  private static final int FIRST_TRIES = 5;

  /** Between two lists. */
  static final Duration PAUSE = Duration.ofMillis(500);

  /** A server that has just started refuses for a moment, until it has loaded its roles. */
  private static final int PROMPT_RETRIES = 20;

  /**
   * Why the objects cannot be had.
   *
   * @param refusals how many times in a row the server has said no
   */
  record Trouble(String reason, int refusals) {
    /** Waiting will not mend it. */
    boolean isLasting() {
      return refusals > PROMPT_RETRIES;
    }
  }

  interface Listener {
    /** All the objects, after each list and each change. Throws if they are of no use. */
    void onObjects(List<Node> objects) throws IOException;

    void onTrouble(Trouble trouble);
  }

  private final Duration pause;
  private final ApiClient api;
  private final String target;
  private final Listener listener;
  private final Thread thread;
  private final Map<String, Node> objects = new TreeMap<>();
  private @Nullable CompletableFuture<ApiClient.Response> firstAnswer;
  private @Nullable String listedVersion;
  private int refusals;
  private boolean throttled;

  /** A definition that is missing may be applied at any moment, and its objects with it. */
  private boolean undefined;

  Reflector(ApiClient api, Duration pause, String target, Listener listener) {
    this.pause = pause;
    this.api = api;
    this.target = target;
    this.listener = listener;
    this.thread = new Thread(this::run, "usher-cluster");
    thread.setDaemon(true);
  }

  /** Sends the first list, so that several reflectors wait for a silent server only once. */
  void ask() {
    firstAnswer = api.call("GET", target, null, FIRST_TIMEOUT);
  }

  void awaitFirstAnswer() throws InterruptedException {
    if (firstAnswer != null) {
      take(firstAnswer);
      firstAnswer = null;
      // The first list of a custom resource is refused while the server fills its cache.
      for (int tries = 1; throttled && tries < FIRST_TRIES; tries++) {
        Thread.sleep(pause.toMillis());
        take(api.call("GET", target, null, FIRST_TIMEOUT));
      }
    }
  }

  void start() {
    thread.start();
  }

  @Override
  public void close() {
    thread.interrupt();
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    try {
      while (true) {
        try {
          if (listedVersion != null) {
            watch(listedVersion);
            listedVersion = null;
          }
          Thread.sleep(
              pause.toMillis() * (refusals <= PROMPT_RETRIES ? 1 : undefined ? 2 : PROMPT_RETRIES));
          take(api.call("GET", target, null, TIMEOUT));
        } catch (RuntimeException e) {
          listedVersion = null;
          log.error("Following {} failed", target, e);
        }
      }
    } catch (InterruptedException e) {
      log.debug("No longer following {}", target);
    }
  }

  private void take(CompletableFuture<ApiClient.Response> answer) throws InterruptedException {
    try {
      ApiClient.Response response = answer.get();
      int status = response.status();
      undefined = status == 404;
      throttled = status == 429;
      refusals = status == 401 || status == 403 || status == 404 ? refusals + 1 : 0;
      if (status != 200) {
        throw new IOException(describe(response));
      }
      Node list = Documents.parseJson("the server's answer", response.body());
      objects.clear();
      for (Node object : list.get("items").items()) {
        objects.put(name(object), object);
      }
      listedVersion = list.get("metadata").get("resourceVersion").text();
      publish();
    } catch (ExecutionException e) {
      refusals = 0;
      throttled = false;
      Throwable cause = e.getCause() == null ? e : e.getCause();
      report(cause);
    } catch (IOException e) {
      report(e);
    }
  }

  private void watch(String version) throws InterruptedException {
    try (WatchEvents events = new WatchEvents(api, target, version)) {
      for (Node event = events.next(); event != null; event = events.next()) {
        Node object = event.get("object");
        switch (event.get("type").text()) {
          case "ADDED", "MODIFIED" -> objects.put(name(object), object);
          case "DELETED" -> objects.remove(name(object));
          default -> {
            return;
          }
        }
        // One `kubectl apply` of many objects becomes few changes.
        if (!events.hasMore()) {
          publish();
        }
      }
    } catch (IOException e) {
      log.debug("The watch of {} broke: {}", target, e.getMessage());
    }
  }

  private void publish() {
    try {
      listener.onObjects(List.copyOf(objects.values()));
    } catch (IOException e) {
      report(e);
    }
  }

  private void report(Throwable failure) {
    String message = failure.getMessage();
    listener.onTrouble(new Trouble(message == null ? failure.toString() : message, refusals));
  }

  private static String name(Node object) throws IOException {
    return object.get("metadata").get("name").requiredText();
  }

  private static String describe(ApiClient.Response response) {
    String answered = "the server answered " + response.status();
    try {
      return answered
          + ": "
          + Documents.parseJson("", response.body()).get("message").requiredText();
    } catch (IOException e) {
      return answered;
    }
  }
}
