package usher.override;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One Override.
 *
 * @param source {@link #ADMIN}, or the path of its file
 */
public record Rule(String name, Spec spec, Instant createdAt, String source) {
  public static final String API_GROUP = "usher.internal";
  public static final String ADMIN = "admin";

  public boolean isFromFile() {
    return !source.equals(ADMIN);
  }

  public @Nullable Instant expiresAt() {
    return spec.ttl() == null ? null : createdAt.plus(spec.ttl());
  }

  public boolean hasExpired(Instant now) {
    Instant end = expiresAt();
    return end != null && !now.isBefore(end);
  }
}
