package usher.config;

import org.jspecify.annotations.Nullable;
import usher.core.policy.PriorityLevel;
import usher.files.BadInputException;
import usher.files.Node;

/** Reads a PriorityLevelConfiguration with the API server's defaults and checks. */
public final class PriorityLevelReader {
  private static final int ANY = Integer.MAX_VALUE;

  /** A hand is dealt from one hash of the flow. */
  private static final int HASH_BITS = 60;

  private PriorityLevelReader() {}

  public static PriorityLevel read(Node object) throws BadInputException {
    String name = FlowSchemaReader.objectName(object.get("metadata").get("name"));
    Node spec = object.get("spec").required().withKeys("type", "limited", "exempt");
    boolean exempt = spec.get("type").oneOf("Limited", "Exempt").equals("Exempt");
    spec.get("type")
        .check(exempt == name.equals("exempt"), "the level named exempt, and no other, is Exempt");
    Node other = spec.get(exempt ? "limited" : "exempt");
    other.check(!other.isPresent(), "not allowed with type " + spec.get("type").text());
    Node numbers =
        exempt
            ? spec.get("exempt").withKeys("nominalConcurrencyShares", "lendablePercent")
            : spec.get("limited")
                .required()
                .withKeys(
                    "nominalConcurrencyShares",
                    "lendablePercent",
                    "borrowingLimitPercent",
                    "limitResponse");
    Node borrowing = numbers.get("borrowingLimitPercent");
    return new PriorityLevel(
        name,
        exempt,
        numbers.get("nominalConcurrencyShares").integer(exempt ? 0 : 30, 0, ANY),
        numbers.get("lendablePercent").integer(0, 0, 100),
        borrowing.isPresent() ? Integer.valueOf(borrowing.integer(0, 0, ANY)) : null,
        exempt ? null : queuing(numbers.get("limitResponse")));
  }

  private static PriorityLevel.@Nullable Queuing queuing(Node response) throws BadInputException {
    Node queuing = response.withKeys("type", "queuing").get("queuing");
    if (response.get("type").oneOf("Queue", "Reject").equals("Reject")) {
      queuing.check(!queuing.isPresent(), "not allowed with type Reject");
      return null;
    }
    queuing.required().withKeys("queues", "handSize", "queueLengthLimit");
    int queues = positive(queuing.get("queues"), 64, 10_000_000);
    int handSize = positive(queuing.get("handSize"), 8, ANY);
    if (handSize > queues) {
      throw queuing.get("handSize").problem(handSize + " is more than the " + queues + " queues");
    }
    if (Math.pow(queues, handSize) > Math.pow(2, HASH_BITS)) {
      throw queuing
          .get("handSize")
          .problem("too large: log2(queues) * handSize must not pass " + HASH_BITS);
    }
    return new PriorityLevel.Queuing(
        queues, handSize, positive(queuing.get("queueLengthLimit"), 50, ANY));
  }

  /** Zero means the default. */
  private static int positive(Node number, int fallback, int max) throws BadInputException {
    int value = number.integer(0, 0, max);
    return value == 0 ? fallback : value;
  }
}
