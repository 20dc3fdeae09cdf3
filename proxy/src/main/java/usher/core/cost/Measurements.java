package usher.core.cost;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import org.jspecify.annotations.Nullable;

/** Running figures by shape. Shapes seen often outlast a flood of new ones. Not thread-safe. */
final class Measurements {
  private static final int MAX_SHAPES = 50_000;
  private static final double NEWEST_WEIGHT = 0.25;

  private final Cache<Long, Figures> byShape =
      Caffeine.newBuilder().maximumSize(MAX_SHAPES).executor(Runnable::run).build();

  @Nullable Figures find(long shape) {
    return byShape.getIfPresent(shape);
  }

  /** The shape's figures, which begin at these values if it has none yet. */
  Figures open(long shape, double bytes, double nanos) {
    Figures figures = find(shape);
    if (figures == null) {
      figures = new Figures(bytes, nanos);
      byShape.put(shape, figures);
    }
    return figures;
  }

  /** The size of one shape's responses, and the server's time for each. */
  static final class Figures {
    private double bytes;
    private double nanos;

    private Figures(double bytes, double nanos) {
      this.bytes = bytes;
      this.nanos = nanos;
    }

    double bytes() {
      return bytes;
    }

    double nanos() {
      return nanos;
    }

    void averageBytes(double seen) {
      bytes += NEWEST_WEIGHT * (seen - bytes);
    }

    void averageNanos(double seen) {
      nanos += NEWEST_WEIGHT * (seen - nanos);
    }

    /** Believes a rise at once, since an estimate that is too low does the harm. */
    void followBytes(double seen) {
      averageBytes(seen);
      bytes = Math.max(bytes, seen);
    }

    /** Keeps the worst of late, which fades only over many smaller responses. */
    void keepWorst(double seenBytes, double seenNanos) {
      bytes = Math.max(seenBytes, bytes * 0.98);
      nanos = Math.max(seenNanos, nanos * 0.98);
    }

    /** Load can only lengthen a response, so one quick sample proves more than one slow one. */
    void boundNanos(double atLeast, double atMost) {
      nanos = Math.min(atMost, nanos + NEWEST_WEIGHT * Math.max(0, atLeast - nanos));
    }
  }
}
