package usher.core.queuing.fixed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import usher.core.policy.Flow;

/** Deals each flow a hand of queues, the same one that the API server would. Not thread-safe. */
final class ShuffleSharding {
  private final MessageDigest sha256;

  ShuffleSharding() {
    try {
      sha256 = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JVM has SHA-256", e);
    }
  }

  int[] hand(Flow flow, int queues, int handSize) {
    byte[] digest = sha256.digest((flow.schema() + '\0' + flow.distinguisher()).getBytes(UTF_8));
    long entropy = ByteBuffer.wrap(digest).order(ByteOrder.LITTLE_ENDIAN).getLong();
    int[] hand = new int[handSize];
    for (int i = 0; i < handSize; i++) {
      hand[i] = (int) Long.remainderUnsigned(entropy, queues - i);
      entropy = Long.divideUnsigned(entropy, queues - i);
    }
    // Each card counts among those not dealt before it. Put the earlier cards back, last first.
    for (int earlier = handSize - 2; earlier >= 0; earlier--) {
      for (int later = earlier + 1; later < handSize; later++) {
        if (hand[later] >= hand[earlier]) {
          hand[later]++;
        }
      }
    }
    return hand;
  }
}
