package usher.proxy.relay.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * One request and response, as a test's client or server sees it. Readers wait for what they need.
 */
public abstract class Call {
  /** How the other side's half ended. */
  public enum End {
    CLEAN,
    BROKEN
  }

  public final Peer peer;
  public final List<Integer> interim = new CopyOnWriteArrayList<>();
  private final ByteArrayOutputStream received = new ByteArrayOutputStream();
  private List<Map.Entry<String, String>> headers;
  private End end;
  private boolean cancelled;
  volatile boolean paused;

  Call(Peer peer) {
    this.peer = peer;
  }

  /** Headers are names and values in turn. */
  public abstract Call respond(int status, String... headers);

  public abstract Call send(byte[] bytes);

  public abstract Call end();

  public abstract void reset();

  public Call send(String text) {
    return send(text.getBytes(UTF_8));
  }

  public void reply(int status, String json) {
    respond(status, "content-type", "application/json").send(json).end();
  }

  /** Stops taking the body, as a stalled reader does. */
  public Call pause() {
    paused = true;
    return this;
  }

  public abstract Call resume();

  public int status() {
    return Integer.parseInt(header(":status"));
  }

  public String target() {
    return header(":path");
  }

  public String header(String name) {
    return headers(name).stream().findFirst().orElse(null);
  }

  public List<String> headers(String name) {
    return allHeaders().stream()
        .filter(h -> h.getKey().equals(name))
        .map(Map.Entry::getValue)
        .toList();
  }

  public List<String> headerNames() {
    return allHeaders().stream().map(Map.Entry::getKey).toList();
  }

  public synchronized boolean hasHeaders() {
    return headers != null;
  }

  public synchronized boolean isOpen() {
    return end == null;
  }

  public synchronized End awaitEnd() {
    await("the end", () -> end != null);
    return end;
  }

  /** Waits until the other side has reset the stream or closed its connection. */
  public synchronized void awaitCancel() {
    await("a cancel", () -> cancelled);
  }

  public synchronized byte[] bytes() {
    if (awaitEnd() != End.CLEAN) {
      throw new AssertionError("the body was cut off after " + received.size() + " bytes");
    }
    return received.toByteArray();
  }

  public String text() {
    return new String(bytes(), UTF_8);
  }

  public JsonNode json() {
    return JsonMapper.shared().readTree(text());
  }

  public synchronized String awaitText(String part) {
    await('"' + part + '"', () -> received.toString(UTF_8).contains(part));
    return received.toString(UTF_8);
  }

  public synchronized int size() {
    return received.size();
  }

  synchronized void onHeaders(List<Map.Entry<String, String>> fields) {
    String status = fields.get(0).getKey().equals(":status") ? fields.get(0).getValue() : "";
    if (status.startsWith("1") && !status.equals("101")) {
      interim.add(Integer.parseInt(status));
    } else if (headers == null) {
      headers = new ArrayList<>(fields);
    } else {
      fields.forEach(
          trailer -> headers.add(Map.entry("trailer:" + trailer.getKey(), trailer.getValue())));
    }
    notifyAll();
  }

  synchronized void onData(byte[] bytes) {
    received.writeBytes(bytes);
    notifyAll();
  }

  synchronized void onEnd(End how) {
    end = end == null ? how : end;
    cancelled |= how == End.BROKEN;
    notifyAll();
  }

  synchronized boolean isCancelled() {
    return cancelled;
  }

  static List<Map.Entry<String, String>> pairs(String... flat) {
    List<Map.Entry<String, String>> pairs = new ArrayList<>();
    for (int i = 0; i < flat.length; i += 2) {
      pairs.add(Map.entry(flat[i].toLowerCase(Locale.ROOT), flat[i + 1]));
    }
    return pairs;
  }

  private synchronized List<Map.Entry<String, String>> allHeaders() {
    await("headers", () -> headers != null || end != null);
    if (headers == null) {
      throw new AssertionError("the stream broke before any headers came");
    }
    return List.copyOf(headers);
  }

  private synchronized void await(String what, BooleanSupplier condition) {
    long deadline = System.nanoTime() + Rig.TIMEOUT.toNanos();
    while (!condition.getAsBoolean()) {
      long left = deadline - System.nanoTime();
      if (left <= 0) {
        throw new AssertionError("waited in vain for " + what + "; headers: " + headers);
      }
      try {
        TimeUnit.NANOSECONDS.timedWait(this, left);
      } catch (InterruptedException e) {
        throw new AssertionError(e);
      }
    }
  }
}
