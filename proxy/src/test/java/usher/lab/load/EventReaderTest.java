package usher.lab.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import org.junit.jupiter.api.Test;
import usher.lab.load.BodyReader.Appetite;

class EventReaderTest {
  private static final String EVENTS =
      """
      {"type":"ADDED","object":{"data":{"a":"\\n{\\"type\\":\\"ERROR\\"}"}}}
      {"type":"BOOKMARK","object":{}}
      {"type":"MODIFIED","object":{}}
      {"type":"DELETED","object":{}}
      """;

  @Test
  void countsWholeEventsButNotBookmarksHoweverTheyAreCut() {
    for (int size = 1; size <= EVENTS.length(); size++) {
      EventReader reader = new EventReader(4);
      assertThat(feed(reader, EVENTS + "{\"type\":\"ADDED\",", size)).isEqualTo(Appetite.MORE);
      assertThat(reader.events()).isEqualTo(3);
      assertThat(feed(reader, "\"object\":{}}\n", size)).isEqualTo(Appetite.ENOUGH);
    }
  }

  @Test
  void takesAnErrorEventForAFailure() {
    for (int size = 1; size <= EVENTS.length(); size++) {
      assertThat(feed(new EventReader(4), EVENTS + "{\"type\":\"ERROR\",\"object\":{}}\n", size))
          .isEqualTo(Appetite.ERROR_EVENT);
    }
  }

  private static Appetite feed(EventReader reader, String text, int size) {
    byte[] bytes = text.getBytes(UTF_8);
    Appetite appetite = Appetite.MORE;
    for (int from = 0; from < bytes.length && appetite == Appetite.MORE; from += size) {
      int end = Math.min(bytes.length, from + size);
      appetite = reader.read(Unpooled.wrappedBuffer(bytes).setIndex(from, end));
    }
    return appetite;
  }
}
