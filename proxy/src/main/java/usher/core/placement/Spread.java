package usher.core.placement;

/**
 * How evenly watches are kept.
 *
 * @param byZone whether zones are compared first, and then only the servers within one
 */
public record Spread(boolean byZone, int maxSkew) {
  public static final Spread DEFAULT = new Spread(false, 10);
}
