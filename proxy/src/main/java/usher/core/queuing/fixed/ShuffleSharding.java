package usher.core.queuing.fixed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import usher.core.policy.Flow;
import usher.core.request.Sha256;

/** Deals each flow a hand of queues, the same one that the API server would. */
final class ShuffleSharding {
  private ShuffleSharding() {}

  static int[] hand(Flow flow, int queues, int handSize) {
    byte[] digest = Sha256.of((flow.schema() + '\0' + flow.distinguisher()).getBytes(UTF_8));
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
