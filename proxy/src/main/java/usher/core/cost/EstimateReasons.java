package usher.core.cost;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import usher.core.request.RequestInfo;

/** Says in words why a request costs what it does. */
public final class EstimateReasons {
  private static final MathContext TWO_DIGITS = new MathContext(2);

  private EstimateReasons() {}

  /** For a price of {@link FixedEstimator}, whose measured size is given if there is one. */
  public static List<String> ofFixed(
      RequestInfo request, Cost cost, int watches, OptionalLong bytes) {
    List<String> reasons = new ArrayList<>();
    if (!FixedEstimator.sendsCollection(request)) {
      reasons.add("It sends no collection, so it begins with one seat.");
    } else if (bytes.isPresent()) {
      reasons.add(
          "Responses to this query average "
              + size(bytes.getAsLong())
              + ". Each 100 kB takes a seat, up to the level's cap.");
    } else if (request.name().isEmpty()) {
      reasons.add("No response to this query has been measured, so it takes the level's cap.");
    } else {
      reasons.add("It asks for one object by name, which takes one seat.");
    }
    addPaging(request, reasons);
    addEvents(request, cost, watches, reasons);
    return reasons;
  }

  /** For a price of {@link LearnedEstimator}. */
  public static List<String> ofLearned(RequestInfo request, Price price, int watches) {
    List<String> reasons = new ArrayList<>();
    boolean collection =
        request.isList() || request.isWatch() || request.verb().equals("deletecollection");
    if (price.measured() && price.bytes() > 0) {
      reasons.add("Responses to requests like this were measured at " + size(price.bytes()) + ".");
    } else if (!price.measured() && collection) {
      reasons.add(
          "Its size is not measured, so it is presumed to be "
              + size(price.bytes())
              + ": the worst that this collection has shown, and costly in any case.");
    } else if (request.isWrite()) {
      reasons.add("No write like this has been measured, so it is priced by its body.");
    } else if (request.isWatch() && !request.query().sendsInitialEvents()) {
      reasons.add("It resumes from a version, so the server sends no initial events.");
    } else {
      reasons.add("It is not known to have a large response, so it has the least price.");
    }
    addPaging(request, reasons);
    addEvents(request, price.cost(), watches, reasons);
    reasons.add(
        "By size, measured server time and events, that is "
            + millis(price.workNanos())
            + " of one core. "
            + Price.CORE_SEATS
            + " seats are a core; from "
            + millis(Price.COSTLY_NANOS)
            + " a request is costly.");
    return reasons;
  }

  private static void addPaging(RequestInfo request, List<String> reasons) {
    if (request.isWatch() && request.query().sendsInitialEvents() && request.name().isEmpty()) {
      reasons.add(
          "The watch begins with every existing object, and holds seats until they are sent.");
    }
    if (!request.isList() || !request.name().isEmpty() || request.query().pageSize() > 0) {
      return;
    }
    reasons.add(
        request.query().has("limit") && request.query().get("resourceVersion").equals("0")
            ? "The server ignores its limit, because of resourceVersion=0."
            : "It has no limit, so all that it selects comes in one response.");
  }

  private static void addEvents(RequestInfo request, Cost cost, int watches, List<String> reasons) {
    if (!request.isWrite() || watches == 0) {
      return;
    }
    String wakes = "It wakes " + watches + (watches == 1 ? " open watch" : " open watches");
    reasons.add(
        cost.finalSeats() == 0
            ? wakes + ", which adds no charge."
            : wakes
                + ", so it holds "
                + (cost.width() == 1 ? "its seat" : cost.width() + " seats")
                + " for "
                + millis(cost.additionalLatencyNanos())
                + " after its response.");
  }

  private static String size(long bytes) {
    if (bytes < 1_000) {
      return bytes + " bytes";
    }
    return bytes < 1_000_000 ? rounded(bytes, 3) + " kB" : rounded(bytes, 6) + " MB";
  }

  private static String millis(long nanos) {
    return rounded(nanos, 6) + " ms";
  }

  private static String rounded(long number, int decimals) {
    return BigDecimal.valueOf(number, decimals)
        .round(TWO_DIGITS)
        .stripTrailingZeros()
        .toPlainString();
  }
}
