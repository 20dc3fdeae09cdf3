package usher.lab.storm;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import usher.lab.load.BodyReader;
import usher.lab.load.Client;
import usher.lab.load.EventReader;
import usher.lab.load.Flood;
import usher.lab.load.Request;

/**
 * A storm: its objects, its users, and what they ask for. A new one needs a constant and a case in
 * {@link #startFlood}.
 */
public enum Scenario {
  LISTS("one user lists 1,000 ConfigMaps of 5 KB, 64 at a time", 1, 1000, 5000),
  FLEET("200 users list 1,000 ConfigMaps of 5 KB, one at a time each", 200, 1000, 5000),
  REWATCH(
      "200 users watch 1,000 ConfigMaps of 5 KB from version 0, read them, drop and repeat",
      200,
      1000,
      5000),
  FANOUT("64 writers patch 2 KB objects that 2,000 watches follow", 64, 64, 2000, Trait.WATCHED),
  CALM("16 clients get small objects flat out", 16, 16, Fixtures.SMALL, Trait.THROUGHPUT),
  STALLED(
      "one user leaves ten lists of 5 MB unread, while another lists twice a second",
      1,
      1000,
      5000,
      Trait.OTHER_LISTS,
      Trait.UNREAD),
  BYPASS(
      "the flood of lists goes straight to the server; only the quiet user takes usher",
      1,
      1000,
      5000,
      Trait.DIRECT_FLOOD),
  SLOW(
      "400 clients ask a scripted server that answers anything in 200 ms",
      400,
      0,
      0,
      Trait.SCRIPTED,
      Trait.THROUGHPUT);

  /** How a run or its report differs from the plain one. */
  public enum Trait {
    /** 2,000 watches follow the storm's objects. */
    WATCHED,
    /** Another user lists the storm's objects twice a second, and is timed. */
    OTHER_LISTS,
    /** The flood and a second quiet user go straight to the server on both sides. */
    DIRECT_FLOOD,
    /** A {@link usher.lab.load.SlowServer} stands in for the API server. */
    SCRIPTED,
    /** The flood reads no response, so it has no rate. */
    UNREAD,
    /** The flood's settled rate is the point of it. */
    THROUGHPUT
  }

  static final Request LIST = Request.get(Fixtures.STORM);

  private final String description;
  private final int users;
  private final int objectCount;
  private final int objectBytes;

  @SuppressWarnings("ImmutableEnumChecker") // Set.of is immutable.
  private final Set<Trait> traits;

  Scenario(String description, int users, int objectCount, int objectBytes, Trait... traits) {
    this.description = description;
    this.users = users;
    this.objectCount = objectCount;
    this.objectBytes = objectBytes;
    this.traits = Set.of(traits);
  }

  public boolean has(Trait trait) {
    return traits.contains(trait);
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
  void startFlood(Flood flood, Client user, int number) {
    String own = Fixtures.object(Fixtures.STORM, number);
    switch (this) {
      case LISTS, BYPASS -> repeat(64, () -> flood.add(user, LIST));
      case FLEET -> flood.add(user, LIST);
      case REWATCH -> {
        Request watch = Request.get(Fixtures.STORM + "?watch=true&resourceVersion=0");
        flood.add(user, serial -> watch, () -> new EventReader(objectCount));
      }
      case FANOUT ->
          flood.add(user, serial -> Request.touch(own, serial), () -> BodyReader.EVERYTHING);
      case CALM, SLOW -> flood.add(user, Request.get(own));
      case STALLED -> repeat(10, () -> flood.add(user, serial -> LIST, () -> BodyReader.NOTHING));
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
