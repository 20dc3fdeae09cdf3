package usher.testing;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBufAllocator;
import org.junit.jupiter.api.Test;

class LeakCheckTest {
  @Test
  void aBufferThatIsNeverReleasedFailsTheCheck() {
    ByteBufAllocator.DEFAULT.directBuffer(8);

    assertThatThrownBy(() -> new LeakCheck().afterAll(null))
        .hasMessageContaining("aBufferThatIsNeverReleasedFailsTheCheck");
  }
}
