package usher.core.request;

import java.util.regex.Pattern;

/** Checks a label selector's syntax, since the server takes no name from a query with a bad one. */
final class LabelSelector {
  private static final String END = "";
  private static final String SYMBOLS = "=!(),<>";
  private static final String SPACES = " \t\r\n";
  private static final Pattern NAME =
      Pattern.compile("[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?");

  private final String text;
  private int position;
  private String token = END;

  private LabelSelector(String text) {
    this.text = text;
    take();
  }

  static boolean isValid(String selector) {
    LabelSelector parser = new LabelSelector(selector);
    if (parser.token.equals(END)) {
      return true;
    }
    do {
      if (!parser.requirement()) {
        return false;
      }
    } while (parser.accept(","));
    return parser.token.equals(END);
  }

  private boolean requirement() {
    boolean negated = accept("!");
    if (!isKey(take())) {
      return false;
    }
    if (negated || atRequirementEnd()) {
      return true;
    }
    return switch (take()) {
      case "=", "==", "!=" -> atRequirementEnd() || isName(take());
      case "<", ">" -> isNumber(take());
      case "in", "notin" -> valueSet();
      default -> false;
    };
  }

  private boolean valueSet() {
    if (!accept("(")) {
      return false;
    }
    do {
      if (!token.equals(",") && !token.equals(")") && !isName(take())) {
        return false;
      }
    } while (accept(","));
    return accept(")");
  }

  private boolean atRequirementEnd() {
    return token.equals(END) || token.equals(",");
  }

  private boolean accept(String symbol) {
    boolean present = token.equals(symbol);
    if (present) {
      take();
    }
    return present;
  }

  /** Returns the current token and reads the next. */
  private String take() {
    String taken = token;
    while (isAt(SPACES)) {
      position++;
    }
    int start = position;
    if (text.startsWith("==", position) || text.startsWith("!=", position)) {
      position += 2;
    } else if (isAt(SYMBOLS)) {
      position++;
    } else {
      while (position < text.length() && !isAt(SYMBOLS) && !isAt(SPACES)) {
        position++;
      }
    }
    token = text.substring(start, position);
    return taken;
  }

  private boolean isAt(String characters) {
    return position < text.length() && characters.indexOf(text.charAt(position)) >= 0;
  }

  private static boolean isKey(String key) {
    int slash = key.indexOf('/');
    return isName(key.substring(slash + 1))
        && (slash < 0 || DnsNames.isSubdomain(key.substring(0, slash)));
  }

  private static boolean isName(String value) {
    return NAME.matcher(value).matches();
  }

  private static boolean isNumber(String value) {
    try {
      return isName(value) && Long.parseLong(value) >= 0;
    } catch (NumberFormatException notANumber) {
      return false;
    }
  }
}
