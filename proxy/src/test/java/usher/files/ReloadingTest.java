package usher.files;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReloadingTest {
  @TempDir Path folder;
  private final List<String> changes = new ArrayList<>();
  private Path file;
  private Reloading<String> value;
  private int loads;

  @BeforeEach
  void load() throws IOException {
    file = Files.writeString(folder.resolve("value"), "one");
    value = new Reloading<>("value", this::read);
    value.onChange(changes::add);
  }

  private String read(Snapshot files) throws BadInputException {
    loads++;
    String text = files.read(file).strip();
    if (text.equals("bad")) {
      throw new BadInputException("bad");
    }
    return text;
  }

  private void settle() {
    value.poll();
    value.poll();
  }

  @Test
  void seesAChangeThatKeepsSizeAndTime() throws IOException {
    var time = Files.getLastModifiedTime(file);
    Files.setLastModifiedTime(Files.writeString(file, "two"), time);
    settle();
    assertThat(value.get()).isEqualTo("two");
  }

  @Test
  void followsOneSymlinkSwapAfterAnother() throws IOException {
    for (String version : List.of("two", "three")) {
      Path target = Files.writeString(folder.resolve(version), version);
      Files.move(Files.createSymbolicLink(folder.resolve("link"), target), file, ATOMIC_MOVE);
      settle();
    }
    assertThat(changes).containsExactly("two", "three");
  }

  @Test
  void passesOverAFileThatIsStillBeingWritten() throws IOException {
    Files.writeString(file, "tw");
    value.poll();
    Files.writeString(file, "two");
    settle();
    assertThat(changes).containsExactly("two");
  }

  @Test
  void keepsTheLastGoodVersionAndTriesEachBadOneOnce() throws IOException {
    Files.writeString(file, "bad");
    settle();
    settle();
    Files.delete(file);
    settle();
    settle();
    assertThat(value.get()).isEqualTo("one");
    assertThat(loads).isEqualTo(3);

    Files.writeString(file, "two");
    settle();
    assertThat(changes).containsExactly("two");
  }

  @Test
  void keepsTheInstanceWhileTheMeaningStays() throws IOException {
    String before = value.get();
    Files.writeString(file, "one\n");
    settle();
    assertThat(value.get()).isSameAs(before);
    assertThat(changes).isEmpty();
  }
}
