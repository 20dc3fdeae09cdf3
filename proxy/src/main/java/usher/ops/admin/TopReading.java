package usher.ops.admin;

import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What {@code top} shows: the answers to {@code /v1/status} and {@code /v1/flows}. */
public record TopReading(JsonNode status, JsonNode flows) {
  private static final List<String> SEATS = List.of("executingSeats", "limitSeats", "queued");
  private static final List<String> COUNTS =
      List.of("bytesPerSecond", "running", "queued", "openWatches");
  private static final List<String> RATES =
      List.of("share", "requestsPerSecond", "refusedPerSecond", "wouldRefusePerSecond");

  /** Several replicas as one. What cannot be added up is taken from the first that has it. */
  public static TopReading sum(Collection<TopReading> readings) {
    TopReading first = readings.iterator().next();
    if (readings.size() == 1) {
      return first;
    }
    JsonNode status = first.status.deepCopy();
    if (latest(status) instanceof ObjectNode now) {
      readings.stream().skip(1).forEach(other -> addCounts(now, latest(other.status), SEATS));
    }
    double work = readings.stream().mapToDouble(TopReading::work).sum();
    Map<List<JsonNode>, ObjectNode> rows = new LinkedHashMap<>();
    for (TopReading reading : readings) {
      double part = work == 0 ? 1.0 / readings.size() : reading.work() / work;
      for (JsonNode flow : reading.flows.path("items")) {
        ObjectNode row = flow.deepCopy().asObject().put("share", part * number(flow, "share"));
        rows.merge(List.of(flow.path("user"), flow.path("userAgent")), row, TopReading::add);
      }
    }
    ObjectNode flows = first.flows.deepCopy().asObject();
    rows.values().stream()
        .sorted(Comparator.comparingDouble(row -> -number(row, "share")))
        .forEach(flows.putArray("items")::add);
    return new TopReading(status, flows);
  }

  private double work() {
    return flows.path("items").valueStream().mapToDouble(f -> number(f, "workSeconds")).sum();
  }

  private static ObjectNode add(ObjectNode sum, ObjectNode more) {
    double rate = number(sum, "requestsPerSecond") + number(more, "requestsPerSecond");
    sum.put("meanWaitSeconds", rate == 0 ? 0 : (waited(sum) + waited(more)) / rate);
    sum.put(
        "longestWaitSeconds",
        Math.max(number(sum, "longestWaitSeconds"), number(more, "longestWaitSeconds")));
    sum.put("workSeconds", number(sum, "workSeconds") + number(more, "workSeconds"));
    RATES.forEach(field -> sum.put(field, number(sum, field) + number(more, field)));
    addCounts(sum, more, COUNTS);
    return sum;
  }

  private static void addCounts(ObjectNode sum, JsonNode more, List<String> fields) {
    fields.forEach(field -> sum.put(field, sum.path(field).asLong(0) + more.path(field).asLong(0)));
  }

  private static double waited(JsonNode flow) {
    return number(flow, "meanWaitSeconds") * number(flow, "requestsPerSecond");
  }

  private static JsonNode latest(JsonNode status) {
    return status.path("history").path(status.path("history").size() - 1);
  }

  private static double number(JsonNode object, String field) {
    return object.path(field).asDouble(0);
  }
}
