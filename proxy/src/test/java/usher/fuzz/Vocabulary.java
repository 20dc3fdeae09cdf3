package usher.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;

/**
 * Turns a fuzzer's bytes into text that is rich in a language's own words.
 *
 * <p>An ASCII byte stands for itself and any other picks a word, except that 0xff quotes the next
 * byte. So every input can still be written, and a whole keyword is one mutation away.
 */
public final class Vocabulary {
  private static final int FIRST_WORD = 0x80;
  private static final int QUOTE = 0xff;

  private final List<String> words;

  public Vocabulary(String... words) {
    this.words = List.of(words);
  }

  public String text(byte[] input) {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < input.length; i++) {
      int next = input[i] & 0xff;
      if (next < FIRST_WORD) {
        text.append((char) next);
      } else if (next == QUOTE && i + 1 < input.length) {
        text.append((char) (input[++i] & 0xff));
      } else {
        text.append(words.get((next - FIRST_WORD) % words.size()));
      }
    }
    return text.toString();
  }

  public byte[] bytes(byte[] input) {
    return text(input).getBytes(ISO_8859_1);
  }

  /** Inputs for property tests: mostly words, with a stray byte now and then. */
  public Arbitrary<byte[]> inputs(int mostWords) {
    Arbitrary<Integer> word = Arbitraries.randomValue(r -> FIRST_WORD + r.nextInt(words.size()));
    Arbitrary<Integer> stray = Arbitraries.randomValue(r -> r.nextInt(256));
    return Arbitraries.oneOf(word, word, word, word, word, word, word, stray)
        .list()
        .ofMaxSize(mostWords)
        .map(
            picks -> {
              ByteArrayOutputStream input = new ByteArrayOutputStream();
              picks.forEach(input::write);
              return input.toByteArray();
            });
  }
}
