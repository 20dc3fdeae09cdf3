package usher.core.queuing.adaptive;

import java.util.Locale;
import usher.core.cost.Price;

/** Requests wait only for those in their own lane. */
public enum LaneName {
  /** Lease renewals, heartbeats and reviews, within each credential's allowance. */
  VITAL,
  CHEAP,
  COSTLY;

  public static LaneName of(boolean vital, Price price) {
    return vital ? VITAL : price.costly() ? COSTLY : CHEAP;
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
