package usher.proxy.identity;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.util.AsciiString;
import java.io.ByteArrayOutputStream;
import java.util.HexFormat;

/** Moves names between text and headers, where each char stands for one byte of UTF-8. */
public final class HeaderText {
  private static final String TOKEN_SIGNS = "!#$&'*+-.^_`|~";

  private HeaderText() {}

  public static AsciiString encode(String text) {
    return new AsciiString(text.getBytes(UTF_8), false);
  }

  public static String decode(CharSequence value) {
    return new String(value.toString().getBytes(ISO_8859_1), UTF_8);
  }

  /** Whether the text would reach the server unchanged: HTTP trims a value's ends. */
  public static boolean survives(String text) {
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      boolean outer = i == 0 || i == text.length() - 1;
      if (Character.isISOControl(c) || (outer && Character.isSpaceChar(c))) {
        return false;
      }
    }
    return true;
  }

  /** Capitals are escaped too, since the server lowers a name's case before it decodes it. */
  static String escapeKey(String key) {
    StringBuilder escaped = new StringBuilder();
    for (byte b : key.getBytes(UTF_8)) {
      if ((b >= 'a' && b <= 'z') || (b >= '0' && b <= '9') || TOKEN_SIGNS.indexOf(b) >= 0) {
        escaped.append((char) b);
      } else {
        escaped.append('%').append(HexFormat.of().toHexDigits(b));
      }
    }
    return escaped.toString();
  }

  /** Like the server, keeps a key as it is if one of its escapes is malformed. */
  static String unescapeKey(String escaped) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (int i = 0; i < escaped.length(); i++) {
      if (escaped.charAt(i) != '%') {
        bytes.write(escaped.charAt(i));
      } else if (i + 2 < escaped.length()
          && HexFormat.isHexDigit(escaped.charAt(i + 1))
          && HexFormat.isHexDigit(escaped.charAt(i + 2))) {
        bytes.write(HexFormat.fromHexDigits(escaped, i + 1, i + 3));
        i += 2;
      } else {
        return escaped;
      }
    }
    return bytes.toString(UTF_8);
  }
}
