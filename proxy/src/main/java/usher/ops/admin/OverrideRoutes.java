package usher.ops.admin;

import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import usher.config.OverrideDocuments;
import usher.config.OverrideService;
import usher.core.override.InvalidRuleException;
import usher.core.override.Plan;
import usher.core.override.Rule;
import usher.core.override.Spec;
import usher.core.override.Standing;
import usher.files.BadInputException;
import usher.files.Documents;
import usher.files.Node;
import usher.files.Spelling;
import usher.ops.flows.Flows;

/** {@code /v1/overrides}. */
public final class OverrideRoutes {
  private static final Map<String, List<String>> PARAMETERS =
      Map.of(
          "dryRun", List.of("true", "false"),
          "replace", List.of("true", "false"),
          "priority", List.of("auto"));

  private record Condition(String type, String status, String reason, String message) {}

  private final OverrideService overrides;
  private final Flows flows;
  private final Supplier<List<String>> unmatchable;

  private OverrideRoutes(
      OverrideService overrides, Flows flows, Supplier<List<String>> unmatchable) {
    this.unmatchable = unmatchable;
    this.flows = flows;
    this.overrides = overrides;
  }

  /** {@code unmatchable} says why some callers escape rules at the moment. */
  public static void addTo(
      Routes routes, OverrideService overrides, Flows flows, Supplier<List<String>> unmatchable) {
    OverrideRoutes own = new OverrideRoutes(overrides, flows, unmatchable);
    routes.add("GET", "/v1/overrides", call -> own.list());
    routes.add("GET", "/v1/overrides/", own::get);
    routes.add("PUT", "/v1/overrides/", own::put);
    routes.add("DELETE", "/v1/overrides/", own::delete);
  }

  private Answer list() {
    List<Map<String, Object>> items =
        overrides.standings().stream()
            .sorted(Comparator.comparing(standing -> standing.rule().name()))
            .map(OverrideRoutes::json)
            .toList();
    return Answer.json(200, Map.of("items", items, "warnings", unmatchable.get()));
  }

  private Answer get(Call call) {
    return find(call.name())
        .map(standing -> Answer.json(200, json(standing)))
        .orElseGet(() -> missing(call.name()));
  }

  private Answer put(Call call) {
    for (String key : call.query().keySet()) {
      // A misspelt dryRun must not put a rule in force.
      if (!PARAMETERS.getOrDefault(key, List.of()).contains(call.first(key))) {
        return Answer.error(400, "the parameters are dryRun=true, replace=true and priority=auto");
      }
    }
    List<Node> documents;
    try {
      documents = Documents.parse(Path.of("the body"), call.body());
    } catch (BadInputException e) {
      return Answer.error(400, e.getMessage());
    }
    if (documents.size() != 1) {
      return Answer.error(400, "the body must be one Override, as JSON");
    }
    try {
      return add(call, specOf(documents.get(0).asWritten(), call.name()));
    } catch (BadInputException e) {
      return invalid(422, call, e.getMessage());
    } catch (InvalidRuleException e) {
      return invalid(e.isConflict() ? 409 : 422, call, e.getMessage());
    }
  }

  private Answer add(Call call, Spec spec) throws InvalidRuleException {
    boolean dryRun = call.first("dryRun").equals("true");
    Plan.Options options =
        new Plan.Options(call.first("replace").equals("true"), !call.first("priority").isEmpty());
    OverrideService.Added added = overrides.add(call.name(), spec, options, dryRun);
    Map<String, Object> json = json(Standing.inForce(added.plan().added()));
    json.put("replaced", added.plan().replaced());
    json.put(
        "warnings", Stream.concat(added.warnings().stream(), unmatchable.get().stream()).toList());
    if (dryRun) {
      json.put("flows", DryRun.hits(added.plan(), flows.samples()));
    }
    return Answer.json(200, json);
  }

  private Answer delete(Call call) {
    if (!call.query().isEmpty()) {
      return Answer.error(400, "a DELETE takes no parameters");
    }
    Optional<List<String>> warnings = overrides.remove(call.name());
    if (warnings.isPresent()) {
      return Answer.json(200, Map.of("warnings", warnings.get()));
    }
    return find(call.name())
        .map(Standing::rule)
        .map(rule -> "override \"" + rule.name() + "\" comes from " + rule.source())
        .map(origin -> Answer.error(409, origin + "; take it out there"))
        .orElseGet(() -> missing(call.name()));
  }

  private Optional<Standing> find(String name) {
    return overrides.standings().stream()
        .filter(standing -> standing.rule().name().equals(name))
        .findFirst();
  }

  private Answer missing(String name) {
    List<String> names =
        overrides.standings().stream().map(standing -> standing.rule().name()).limit(20).toList();
    String advice = names.isEmpty() ? "" : "; " + Spelling.advice(name, names);
    return Answer.error(404, "there is no override \"" + name + "\"" + advice);
  }

  private static Answer invalid(int status, Call call, String problem) {
    String advice = status == 409 ? "; --replace (replace=true) supersedes that one" : "";
    return Answer.error(status, "override \"" + call.name() + "\": " + problem + advice);
  }

  private static Spec specOf(Node object, String name) throws BadInputException {
    Node ownName = object.get("metadata").get("name");
    if (ownName.isPresent() && !ownName.text().equals(name)) {
      throw ownName.problem("not the name in the path");
    }
    return OverrideDocuments.specOf(object);
  }

  private static Map<String, Object> json(Standing standing) {
    Rule rule = standing.rule();
    Map<String, Object> status = new LinkedHashMap<>();
    status.put("source", rule.source());
    status.put("hash", rule.spec().hash());
    if (rule.expiresAt() != null) {
      status.put("expiresAt", rule.expiresAt().toString());
    }
    status.put("refused", standing.active() == null ? 0 : standing.active().budget().refused());
    String valid = standing.isInForce() ? "True" : "False";
    status.put(
        "conditions",
        List.of(new Condition("Valid", valid, standing.reason(), standing.message())));
    Map<String, Object> object = OverrideDocuments.write(rule);
    object.put("status", status);
    return object;
  }
}
