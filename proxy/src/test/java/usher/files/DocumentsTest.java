package usher.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DocumentsTest {
  private static final String CLEAN = "user: {name: zoë😀, admin: true}\ngroups: [a, b]\n";
  private static final Map<String, Object> MEANING =
      Map.of("user", Map.of("name", "zoë😀", "admin", true), "groups", List.of("a", "b"));

  private static List<Node> parse(String text) throws BadInputException {
    return Documents.parse(Path.of("f.yaml"), text);
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"})
  void readsEachEncodingWithAndWithoutItsMark(String encoding) throws IOException {
    for (String mark : List.of("", "\uFEFF")) {
      String text = TextFiles.decode((mark + CLEAN).getBytes(Charset.forName(encoding)));
      assertThat(parse(text).get(0).toMap()).isEqualTo(MEANING);
      assertThat(TextFiles.decode(mark.getBytes(Charset.forName(encoding)))).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "user:\r\n  name: zoë😀\r\n  admin: true\r\ngroups:\r\n- a\r\n- b\r\n",
        "user:\r  name: zoë😀\r  admin: True\rgroups: [a, b]",
        "---\n# nothing\n---\n" + CLEAN + "...\n---\n",
        "%YAML 1.1\n---\nuser: {name: 'zoë😀', admin: yes}\ngroups: [a, b]\nunset: ~\n",
        "user: {<<: [{name: zoë😀}, {name: other, admin: false}], admin: true}\ngroups: [a, b]",
        "user: {name: zoë😀, admin: true}\t# tabs\n\t\ngroups: [a,\tb]\t\n",
        "{\n\t\"user\": {\"name\": \"zo\\u00eb\\ud83d\\ude00\", \"admin\": true},\n\t\"groups\": [\"a\", \"b\"]\n}",
        "{\n\t# a note\n\t\"user\": {\"name\": \"zoë😀\", \"admin\": true},\n\t\"groups\": [\"a\", \"b\"],\n}",
        "{\n  # as kubectl prints with -o kyaml\n  user: {name: \"zoë😀\", admin: true,},\n  groups: [a, b],\n}"
      })
  void readsEveryWayOfWritingOneThing(String text) throws IOException {
    assertThat(parse(text)).hasSize(1);
    assertThat(parse(text).get(0).toMap()).isEqualTo(MEANING);
  }

  @Test
  void anAliasStandsForItsAnchor() throws IOException {
    Node root = parse("a: &base {x: &one '1'}\nb: *base\nc: {<<: *base, y: *one}").get(0);
    assertThat(root.get("b").toMap()).isEqualTo(Map.of("x", "1"));
    assertThat(root.get("c").toMap()).isEqualTo(Map.of("x", "1", "y", "1"));
  }

  @Test
  void filesJoinedWithTheirMarksStayApart() throws IOException {
    String joined = "\uFEFFa: 1\n---\n\uFEFFb: 2\n";
    assertThat(parse(TextFiles.decode(joined.getBytes(Charset.forName("UTF-8")))).get(1).keys())
        .containsExactly("b");
  }

  @Test
  void anotherEncodingPassesInACommentButNotInAValue() throws IOException {
    Node root = parse(TextFiles.decode("# café\na: b\nc: café".getBytes(ISO_8859_1))).get(0);
    assertThat(root.get("a").text()).isEqualTo("b");
    assertThatThrownBy(() -> root.get("c").text()).hasMessageStartingWith("f.yaml:3: c: not UTF-8");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "a: b\ntoken: hunter2: x\n",
        "a: b\ntoken: *hunter2\n",
        "a: b\ntoken: hunter2\u0001\n",
        "a: b\ntoken: !hunter2!x y\n",
        "{\n\t\"token\": hunter2]",
        "a:\n\tb: hunter2"
      })
  void aSyntaxErrorGivesTheLineAndQuotesNothing(String text) {
    assertThatThrownBy(() -> parse(text))
        .hasMessageStartingWith("f.yaml:2: ")
        .hasMessageNotContainingAny("hunter2", "\n");
  }

  @Test
  void whatOnlyLooksLikeYamlIsRefusedWithItsLine() {
    assertThatThrownBy(() -> parse("a: 1\nb:\u00A02\nc: 3")).hasMessageStartingWith("f.yaml:2: ");
    assertThatThrownBy(() -> parse("a:\n  b:\u00A02\n  c: 3"))
        .hasMessageStartingWith("f.yaml:2: a no-break space");
    assertThatThrownBy(() -> parse("a: 1\nb:\t2"))
        .hasMessage("f.yaml:2: not valid YAML or JSON: a tab cannot stand here; type spaces");
    assertThatThrownBy(() -> parse("{\"users\":\n[ // the worst\n\"mallory\"]}"))
        .hasMessage("f.yaml:2: a comment starts with #");
  }

  @Test
  void jsonObjectsInARowAreDocuments() throws IOException {
    assertThat(parse("{\"a\": 1}\r\n\r\n{\n\t\"a\": 2\n}"))
        .map(Node::location)
        .containsExactly("f.yaml:1", "f.yaml:3");
  }

  @Test
  void aTabInsideAValueIsKept() throws IOException {
    assertThat(parse("a: 'x:\ty'\t\n").get(0).get("a").text()).isEqualTo("x:\ty");
  }

  @Test
  void nestingIsBounded() throws IOException {
    assertThat(parse("[".repeat(64) + "]".repeat(64))).hasSize(1);
    assertThatThrownBy(() -> parse("[".repeat(100_000)))
        .hasMessage("f.yaml:1: nested more than 64 deep");
    assertThatThrownBy(() -> parse("{\"a\":".repeat(100_000)))
        .hasMessage("f.yaml:1: nested more than 64 deep");
  }

  @Test
  void aliasesCountAsWhatTheyStandFor() {
    StringBuilder wide = new StringBuilder("a0: &a0 x\n");
    StringBuilder deep = new StringBuilder("a0: &a0 x\n");
    for (int i = 1; i < 100; i++) {
      wide.append("a%d: &a%d [*a%d, *a%d]\n".formatted(i, i, i - 1, i - 1));
      deep.append("a%d: &a%d [*a%d]\n".formatted(i, i, i - 1));
    }
    assertThatThrownBy(() -> parse(wide.toString()))
        .hasMessageContaining("more than 500000 values");
    assertThatThrownBy(() -> parse(deep.toString())).hasMessageContaining("nested more than 64");
    assertThatThrownBy(() -> parse("&a [*a]")).hasMessageContaining("nested more than 64");
    assertThatThrownBy(() -> parse("&a {<<: *a}")).hasMessageContaining("nested more than 64");
    assertThatThrownBy(() -> parse("[*a]")).hasMessageContaining("no anchor");
  }

  @Test
  void sizeIsBounded(@TempDir Path folder) throws IOException {
    Path file =
        Files.writeString(folder.resolve("big"), "a: " + "x".repeat(TextFiles.MAX_BYTES - 3));
    assertThat(parse(TextFiles.read(file)).get(0).get("a").text()).hasSize(TextFiles.MAX_BYTES - 3);
    Files.writeString(file, "x".repeat(TextFiles.MAX_BYTES + 1));
    assertThatThrownBy(() -> TextFiles.read(file)).hasMessage(file + " is larger than 8 MiB");
  }

  @Property(seed = "1", tries = 3000)
  void anyTextIsReadOrRefusedInOneLine(@ForAll("fragments") List<String> fragments) {
    try {
      for (Node document : parse(String.join("", fragments))) {
        document.toPlain();
      }
    } catch (BadInputException e) {
      assertThat(e.getMessage()).matches("(?s)f\\.yaml:\\d+: .+");
    }
  }

  @Provide
  Arbitrary<List<String>> fragments() {
    return Arbitraries.of(
            "a", ": ", "\n", " ", "\t", "- ", "{", "}", "[", "]", ",", "\"", "'", "&x ", "*x", "<<",
            "---", "? ", "|", "!!str ", "%", "#", "\\", "\\U", "1", "😀", "\0")
        .list()
        .ofMaxSize(14);
  }
}
