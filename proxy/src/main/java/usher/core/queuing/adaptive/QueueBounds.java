package usher.core.queuing.adaptive;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.random.RandomGenerator;
import usher.core.policy.PriorityLevel;
import usher.core.request.Fingerprint;
import usher.core.request.Reason;

/** Decides whether a request that cannot start may wait, and when a refused one should return. */
final class QueueBounds {
  static final int MAX_WAITING_IN_LANE = 20_000;
  private static final int MAX_RETRY_SECONDS = 30;
  private static final long SECOND = 1_000_000_000;

  /** usher starts fewer requests than the server would, so more than the policy's lengths wait. */
  private static final long LENGTH_FACTOR = 2;

  private final RandomGenerator random;
  private final Cache<Long, Long> dueBack =
      Caffeine.newBuilder().maximumSize(50_000).executor(Runnable::run).build();

  QueueBounds(RandomGenerator random) {
    this.random = random;
  }

  /** Returns true, or refuses the job. */
  boolean admitsToQueue(AdaptiveJob job, Lane lane, long now) {
    FairOrder waiting = job.level.in(lane.name).waiting;
    PriorityLevel.Queuing queuing = job.level.config.queuing();
    if (queuing == null) {
      // Capacity may be a single list, so a rejecting level is held to its nominal seats instead.
      boolean within =
          job.level.seatsInUse() + job.level.waiting() + job.width() <= job.level.limits.nominal();
      return within || waiting.size() == 0 || refuse(job, Reason.CONCURRENCY_LIMIT, now);
    }

    int own = waiting.waitingOfCredential(job);
    Long due = own == 0 && !job.vital ? dueBack.getIfPresent(key(job)) : null;
    if (due != null && due - now > 0 && lane.waiting() > 0) {
      // Coming back early wins no place ahead of those that waited as they were told to.
      job.applicant.refused(Reason.QUEUE_FULL, (int) ((due - now + SECOND - 1) / SECOND));
      return false;
    }

    long length = LENGTH_FACTOR * queuing.queueLengthLimit();
    // A full level still takes one request of each caller, or a flood could shut the quiet out.
    int stretch = waiting.hasWaitingOfCaller(job) ? 1 : 2;
    boolean room =
        own < length * queuing.handSize()
            && waiting.size() < stretch * length * queuing.queues()
            && lane.waiting() < stretch * MAX_WAITING_IN_LANE;
    return room || refuse(job, Reason.QUEUE_FULL, now);
  }

  /** Always false, for use in a condition. */
  boolean refuse(AdaptiveJob job, Reason reason, long now) {
    job.applicant.refused(reason, adviseRetry(job, now));
    return false;
  }

  /** Drawn at random, so that clients refused together do not return together. */
  int adviseRetry(AdaptiveJob job, long now) {
    int spread = Math.min(MAX_RETRY_SECONDS, 2 * job.level.retryAdvice.refuse(now) + 2);
    return job.vital ? 1 : 1 + random.nextInt(spread);
  }

  /** Advises a request that waited in vain, and holds its sender to the advice. */
  int adviseAfterTimeOut(AdaptiveJob job, long now) {
    int seconds = adviseRetry(job, now);
    // The earliest of its advices counts: several of one client's requests may be refused at once.
    dueBack
        .asMap()
        .merge(
            key(job),
            now + seconds * SECOND,
            (old, next) -> old - now > 0 && old - next < 0 ? old : next);
    return seconds;
  }

  private static long key(AdaptiveJob job) {
    return Fingerprint.add(
        Fingerprint.add(Fingerprint.ofResource(job.arrival.request()), job.arrival.credential()),
        job.lane().name());
  }
}
