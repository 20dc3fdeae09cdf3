package usher.proxy.identity;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import usher.core.time.Clock;

/** Tells operators when callers go unverified through no fault of their own. Thread-safe. */
public final class ReviewTrouble {
  private static final Logger log = LoggerFactory.getLogger(ReviewTrouble.class);
  private static final long SHOWN_NANOS = Duration.ofSeconds(30).toNanos();

  public static final String PROXY_ADVICE =
      "Point usher's kubeconfig at the API server itself, or have that proxy accept callers' tokens"
          + " and pass on a POST of selfsubjectreviews.";

  private final Clock clock;
  private final LongAdder unreviewed = new LongAdder();
  private final Notice unanswered;
  private final Notice proxy;

  public ReviewTrouble(Clock clock) {
    this.clock = clock;
    unanswered =
        new Notice(
            "The API server is not answering token reviews in time, as when an admission webhook hangs."
                + " New tokens go on as usher:unverified, which rules for users and groups cannot match.");
    proxy =
        new Notice(
            "The upstream seems to be an authenticating proxy: it answers usher's token reviews with 401."
                + " Its callers go on as usher:unverified, which rules for users and groups cannot match. "
                + PROXY_ADVICE);
  }

  /** What has gone wrong in the last half minute. */
  public List<String> warnings() {
    return Stream.of(unanswered, proxy).filter(Notice::isShown).map(notice -> notice.text).toList();
  }

  /** Requests that went on because their token's review had no answer. */
  public long unreviewedRequests() {
    return unreviewed.sum();
  }

  void unanswered() {
    unreviewed.increment();
    unanswered.raise();
  }

  void refusedByProxy() {
    proxy.raise();
  }

  /** Logged when it begins, and not again while it lasts. */
  private final class Notice {
    private final String text;
    private final AtomicLong shownUntil = new AtomicLong(clock.nanos());

    Notice(String text) {
      this.text = text;
    }

    void raise() {
      long now = clock.nanos();
      if (now - shownUntil.getAndSet(now + SHOWN_NANOS) >= 0) {
        log.warn("{}", text);
      }
    }

    boolean isShown() {
      return clock.nanos() - shownUntil.get() < 0;
    }
  }
}
