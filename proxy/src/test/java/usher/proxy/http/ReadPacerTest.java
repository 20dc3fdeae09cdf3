package usher.proxy.http;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.proxy.http.ReadPacer.FULL_READ_BYTES;
import static usher.proxy.http.ReadPacer.LONG_BODY_BYTES;
import static usher.proxy.http.ReadPacer.REST_MILLIS;

import io.netty.channel.embedded.EmbeddedChannel;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ReadPacerTest {
  private final EmbeddedChannel channel = new EmbeddedChannel();
  private int changes;
  private final ReadPacer pacer = new ReadPacer(channel.eventLoop(), () -> changes++);

  @BeforeEach
  void readTheStartOfABodyInSmallPieces() {
    channel.freezeTime();
    for (int bytes = 0; bytes < LONG_BODY_BYTES; bytes += 4_096) {
      read(4_096, false);
    }
    assertThat(changes).isZero();
  }

  @Test
  void aLongBodyThatTricklesIsLeftForAMoment() {
    read(4_096, false);
    assertThat(pacer.isResting()).isTrue();

    channel.advanceTimeBy(REST_MILLIS, TimeUnit.MILLISECONDS);
    channel.runScheduledPendingTasks();
    assertThat(pacer.isResting()).isFalse();
    assertThat(changes).isEqualTo(2);
  }

  @Test
  void aFastSenderIsNeverHeldUp() {
    read(FULL_READ_BYTES, false);

    assertThat(changes).isZero();
  }

  @Test
  void theNextResponseStartsAfresh() {
    read(4_096, true);
    read(4_096, false);

    assertThat(changes).isZero();
  }

  private void read(int bytes, boolean end) {
    pacer.bodyRead(bytes, end);
    pacer.readComplete();
  }
}
