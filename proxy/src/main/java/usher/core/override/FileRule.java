package usher.core.override;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A rule as a file gives it.
 *
 * @param createdAt null unless the file says
 */
public record FileRule(String name, Spec spec, @Nullable Instant createdAt, String file) {}
