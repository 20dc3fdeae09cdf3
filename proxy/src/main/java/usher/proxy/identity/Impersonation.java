package usher.proxy.identity;

import io.netty.handler.codec.http2.Http2Headers;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import usher.core.request.Sha256;
import usher.core.request.User;

/**
 * Whom a request asks to act as, read from its {@code Impersonate-*} headers as the server would.
 * It is only a claim until the server has allowed it.
 */
record Impersonation(User user) {
  static final String PREFIX = "impersonate-";

  private static final String AUTHENTICATION = "authentication.k8s.io";
  private static final String NODE_PREFIX = "system:node:";
  private static final String LABEL = "[a-z0-9](?:[-a-z0-9]*[a-z0-9])?";
  private static final Pattern SERVICE_ACCOUNT =
      Pattern.compile(
          "system:serviceaccount:(?=[^:]{1,63}:[^:]{1,253}$)(%s):(%s(?:\\.%s)*)"
              .formatted(LABEL, LABEL, LABEL));

  static Impersonation read(Http2Headers headers) {
    UserHeaders names = UserHeaders.IMPERSONATION;
    Map<String, List<String>> extra = new TreeMap<>();
    for (Map.Entry<CharSequence, CharSequence> header : headers) {
      String name = header.getKey().toString();
      if (name.startsWith(names.extraPrefix())) {
        String key = HeaderText.unescapeKey(name.substring(names.extraPrefix().length()));
        extra
            .computeIfAbsent(key, k -> new ArrayList<>())
            .add(HeaderText.decode(header.getValue()));
      }
    }
    return new Impersonation(
        new User(
            HeaderText.decode(headers.get(names.user(), "")),
            HeaderText.decode(headers.get(names.uid(), "")),
            headers.getAll(names.group()).stream().map(HeaderText::decode).toList(),
            extra));
  }

  boolean isEmpty() {
    return user.name().isEmpty()
        && user.uid().isEmpty()
        && user.groups().isEmpty()
        && user.extra().isEmpty();
  }

  /** Whether the server would read exactly the values that were reviewed. */
  boolean survivesAsHeaders() {
    return permissions().stream().map(ResourceAttributes::name).allMatch(HeaderText::survives);
  }

  Http2Headers headers() {
    return UserHeaders.IMPERSONATION.of(user);
  }

  /** The same for equal claims, and of a fixed length. */
  String hash() {
    StringBuilder text = new StringBuilder();
    headers().forEach(h -> text.append(h.getKey()).append(':').append(h.getValue()).append('\n'));
    return Sha256.hex(text.toString());
  }

  /** About how many bytes it takes to keep. */
  int weight() {
    return permissions().stream()
        .mapToInt(p -> 128 + p.subresource().length() + p.name().length())
        .sum();
  }

  /** In the order in which the server checks them. */
  List<ResourceAttributes> permissions() {
    List<ResourceAttributes> needed = new ArrayList<>();
    Matcher account = SERVICE_ACCOUNT.matcher(user.name());
    needed.add(
        account.matches()
            ? toImpersonate("", "serviceaccounts", "", account.group(1), account.group(2))
            : toImpersonate("", "users", "", "", user.name()));
    user.groups().forEach(group -> needed.add(toImpersonate("", "groups", "", "", group)));
    user.extra()
        .forEach(
            (key, values) ->
                values.forEach(
                    value ->
                        needed.add(toImpersonate(AUTHENTICATION, "userextras", key, "", value))));
    if (!user.uid().isEmpty()) {
      needed.add(toImpersonate(AUTHENTICATION, "uids", "", "", user.uid()));
    }
    return needed;
  }

  /** Whether it is a node's name alone, to which a server from 1.36 on may add groups. */
  boolean isBareNode() {
    return user.name().startsWith(NODE_PREFIX) && user.equals(User.of(user.name()));
  }

  /** What a caller needs for a bare node's name to come with these further groups. */
  List<ResourceAttributes> permissionsAsNode(List<String> addedGroups) {
    String node = user.name().substring(NODE_PREFIX.length());
    return Stream.concat(
            Stream.of(
                new ResourceAttributes(
                    "impersonate:arbitrary-node", AUTHENTICATION, "nodes", "", "", node)),
            addedGroups.stream().map(group -> toImpersonate("", "groups", "", "", group)))
        .toList();
  }

  /** The user with the groups that every server adds. */
  User resolved() {
    List<String> groups = new ArrayList<>(user.groups());
    Matcher account = SERVICE_ACCOUNT.matcher(user.name());
    if (groups.isEmpty() && account.matches()) {
      groups.add("system:serviceaccounts");
      groups.add("system:serviceaccounts:" + account.group(1));
    }
    boolean anonymous = user.name().equals(User.ANONYMOUS.name());
    if (!groups.contains(User.UNAUTHENTICATED)
        && (anonymous || !groups.contains(User.AUTHENTICATED))) {
      groups.add(anonymous ? User.UNAUTHENTICATED : User.AUTHENTICATED);
    }
    return new User(user.name(), user.uid(), groups, user.extra());
  }

  private static ResourceAttributes toImpersonate(
      String group, String resource, String subresource, String namespace, String name) {
    return new ResourceAttributes("impersonate", group, resource, subresource, namespace, name);
  }
}
