package usher.lab.storm;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.List;
import java.util.Locale;
import usher.lab.load.Client;
import usher.lab.load.EventReader;
import usher.lab.load.Flood;
import usher.lab.load.Reader;
import usher.lab.load.Request;

/** A storm: its objects, its users, and what they ask for. */
public enum Scenario {
  LISTS("one user lists 1,000 ConfigMaps of 5 KB, 64 at a time", 1, 1000, 5000),
  FLEET("200 users list 1,000 ConfigMaps of 5 KB, one at a time each", 200, 1000, 5000),
  REWATCH(
      "200 users watch 1,000 ConfigMaps of 5 KB from version 0, read them, drop and repeat",
      200,
      1000,
      5000),
  FANOUT("64 writers patch 2 KB objects that 2,000 watches follow", 64, 64, 2000),
  CALM("16 clients get small objects flat out", 16, 16, Fixtures.SMALL),
  STALLED(
      "one user leaves ten lists of 5 MB unread, while another lists twice a second",
      1,
      1000,
      5000),
  BYPASS(
      "the flood of lists goes straight to the server; only the quiet user takes usher",
      1,
      1000,
      5000),
  SLOW("400 clients ask a scripted server that answers anything in 200 ms", 400, 0, 0);

  static final Request LIST = Request.get(Fixtures.STORM);

  private final String description;
  private final int users;
  private final int objectCount;
  private final int objectBytes;

  Scenario(String description, int users, int objectCount, int objectBytes) {
    this.description = description;
    this.users = users;
    this.objectCount = objectCount;
    this.objectBytes = objectBytes;
  }

  public String description() {
    return description;
  }

  /** How many users flood. */
  int users() {
    return users;
  }

  List<Request> objects() {
    return Fixtures.storm(objectCount, objectBytes);
  }

  /** Sets the user with this number going. */
  void unleash(Flood flood, Client user, int number) {
    String own = Fixtures.object(Fixtures.STORM, number);
    switch (this) {
      case LISTS, BYPASS -> repeat(64, () -> flood.add(user, LIST));
      case FLEET -> flood.add(user, LIST);
      case REWATCH -> {
        Request watch = Request.get(Fixtures.STORM + "?watch=true&resourceVersion=0");
        flood.add(user, serial -> watch, () -> new EventReader(objectCount));
      }
      case FANOUT -> flood.add(user, serial -> Request.touch(own, serial), () -> Reader.EVERYTHING);
      case CALM, SLOW -> flood.add(user, Request.get(own));
      case STALLED -> repeat(10, () -> flood.add(user, serial -> LIST, () -> Reader.NOTHING));
    }
  }

  @JsonValue
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }

  private static void repeat(int times, Runnable action) {
    for (int i = 0; i < times; i++) {
      action.run();
    }
  }
}
