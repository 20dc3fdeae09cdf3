package usher.lab.storm;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** Which way the clients reach the server. */
public enum Side {
  DIRECT,
  USHER;

  @JsonValue
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
