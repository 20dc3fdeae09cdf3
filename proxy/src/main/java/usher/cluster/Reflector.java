package usher.cluster;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;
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

  /** Gets all the objects, after each list and each change. Throws if they are of no use. */
  interface Listener {
    void onObjects(List<JsonNode> objects) throws IOException;
  }

  private final Duration pause;
  private final ApiClient api;
  private final String target;
  private final Listener listener;
  private final Consumer<Trouble> troubles;
  private final Thread thread;
  private final Map<String, JsonNode> objects = new TreeMap<>();
  private @Nullable CompletableFuture<ApiClient.Response> firstAnswer;
  private @Nullable String listedVersion;
  private int refusals;

  /** Of the last list, or 0 if it had no answer. */
  private int lastStatus;

  Reflector(
      ApiClient api, Duration pause, String target, Listener listener, Consumer<Trouble> troubles) {
    this.pause = pause;
    this.api = api;
    this.target = target;
    this.listener = listener;
    this.troubles = troubles;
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
      for (int tries = 1; lastStatus == 429 && tries < FIRST_TRIES; tries++) {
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
          // A definition that is missing may be applied at any moment, and its objects with it.
          int slowdown = lastStatus == 404 ? 2 : PROMPT_RETRIES;
          Thread.sleep(pause.toMillis() * (refusals <= PROMPT_RETRIES ? 1 : slowdown));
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
    lastStatus = 0;
    try {
      ApiClient.Response response = Calls.await(answer);
      lastStatus = response.status();
      JsonNode list = Calls.succeeded(response);
      refusals = 0;
      objects.clear();
      list.path("items").forEach(object -> objects.put(name(object), object));
      listedVersion = list.at("/metadata/resourceVersion").asString("");
      publish();
    } catch (IOException e) {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      refusals = lastStatus == 401 || lastStatus == 403 || lastStatus == 404 ? refusals + 1 : 0;
      report(e);
    }
  }

  private void watch(String version) throws InterruptedException {
    try (WatchEvents events = new WatchEvents(api, target, version)) {
      for (JsonNode event = events.next(); event != null; event = events.next()) {
        JsonNode object = event.path("object");
        switch (event.path("type").asString("")) {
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

  private void report(IOException failure) {
    troubles.accept(new Trouble(String.valueOf(failure.getMessage()), refusals));
  }

  static String name(JsonNode object) {
    return object.at("/metadata/name").asString("");
  }
}
