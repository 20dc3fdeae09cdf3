package usher.cli;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.stream.Collectors;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;
import usher.files.BadInputException;
import usher.ops.admin.AdminClient;

/** The admin ports that a command acts on. All are asked at once, so a dead one delays no other. */
record AdminPorts(List<AdminClient> clients) {
  /** What is asked of each. */
  interface Question<T> {
    T ask(AdminClient client) throws IOException;
  }

  /** Puts one answer into words. */
  interface Wording {
    String of(String json) throws IOException;
  }

  /** Both by address, in the order given. */
  record Answers<T>(Map<String, T> given, Map<String, IOException> failures) {
    boolean isFromSeveral() {
      return given.size() + failures.size() > 1;
    }

    /** To be called after the answers have been shown. */
    void requireAll() throws IOException {
      if (failures.isEmpty()) {
        return;
      } else if (!isFromSeveral()) {
        throw failures.values().iterator().next();
      }
      boolean badInput =
          given.isEmpty()
              && failures.values().stream().allMatch(BadInputException.class::isInstance);
      throw badInput
          ? new BadInputException(describeFailures())
          : new IOException(describeFailures());
    }

    String describeFailures() {
      return "%d of %d replicas failed: ".formatted(failures.size(), given.size() + failures.size())
          + failures.entrySet().stream()
              .map(each -> each.getKey() + " (" + each.getValue().getMessage() + ")")
              .collect(Collectors.joining(", "));
    }
  }

  /** For a command that has no use for several. */
  AdminClient only() throws BadInputException {
    if (clients.size() > 1) {
      throw new BadInputException("--admin: this command takes one address");
    }
    return clients.get(0);
  }

  <T> Answers<T> ask(Question<T> question) throws InterruptedException {
    List<FutureTask<T>> calls = new ArrayList<>();
    for (AdminClient client : clients) {
      FutureTask<T> call = new FutureTask<>(() -> question.ask(client));
      Thread thread = new Thread(call, "usher-ask");
      thread.setDaemon(true);
      thread.start();
      calls.add(call);
    }
    Answers<T> answers = new Answers<>(new LinkedHashMap<>(), new LinkedHashMap<>());
    for (int i = 0; i < clients.size(); i++) {
      String address = clients.get(i).address();
      try {
        answers.given().put(address, calls.get(i).get());
      } catch (ExecutionException e) {
        if (!(e.getCause() instanceof IOException failure)) {
          throw new IllegalStateException(e.getCause());
        }
        answers.failures().put(address, failure);
      }
    }
    return answers;
  }

  /** One replica's answer as it is; those of several each under its address. */
  static String text(Answers<String> answers, Wording wording) throws IOException {
    StringBuilder text = new StringBuilder();
    for (var answer : answers.given().entrySet()) {
      String words = wording.of(answer.getValue());
      if (answers.isFromSeveral()) {
        text.append(answer.getKey()).append(words.lines().count() > 1 ? ":\n" : ": ");
      }
      text.append(words);
    }
    return text.toString();
  }

  static String json(Answers<String> answers) {
    if (!answers.isFromSeveral()) {
      return String.join("", answers.given().values());
    }
    ObjectNode all = JsonMapper.shared().createObjectNode();
    ObjectNode byAddress = all.putObject("replicas");
    answers.given().forEach((at, json) -> byAddress.set(at, JsonMapper.shared().readTree(json)));
    return all + "\n";
  }
}
