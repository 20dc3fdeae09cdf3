package usher.core.request;

import java.security.SecureRandom;

/**
 * Folds clients' text into 64 bits, so that a key takes the same room however long the text is. The
 * seed differs in every process, so a client cannot work out which texts collide.
 */
public final class Fingerprint {
  public static final long START = new SecureRandom().nextLong();

  private Fingerprint() {}

  public static long add(long fingerprint, long value) {
    long mixed = (fingerprint ^ value) * 0x9E3779B97F4A7C15L;
    return mixed ^ (mixed >>> 29);
  }

  public static long add(long fingerprint, String text) {
    long mixed = add(fingerprint, text.length());
    for (int i = 0; i < text.length(); i++) {
      mixed = add(mixed, text.charAt(i));
    }
    return mixed;
  }

  public static long ofResource(RequestInfo request) {
    return add(add(START, request.apiGroup()), request.resource());
  }
}
