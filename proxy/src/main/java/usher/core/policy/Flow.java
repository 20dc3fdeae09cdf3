package usher.core.policy;

/** The unit of fairness: a schema's requests with one distinguisher, and the level they go to. */
public record Flow(String schema, String distinguisher, String level) {}
