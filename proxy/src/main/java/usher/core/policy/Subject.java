package usher.core.policy;

import usher.core.request.User;

/** Whom a FlowSchema's rule is about. The name {@code *} stands for any. */
public sealed interface Subject {
  boolean matches(User user);

  /** One user. */
  record Named(String name) implements Subject {
    @Override
    public boolean matches(User user) {
      return name.equals("*") || name.equals(user.name());
    }
  }

  /** The members of a group. */
  record Group(String name) implements Subject {
    @Override
    public boolean matches(User user) {
      return name.equals("*") || user.groups().contains(name);
    }
  }

  /** Service accounts of one namespace. */
  record ServiceAccount(String namespace, String name) implements Subject {
    private static final String PREFIX = "system:serviceaccount:";

    @Override
    public boolean matches(User user) {
      if (!user.name().startsWith(PREFIX)) {
        return false;
      }
      String scope = PREFIX + namespace + ":";
      return name.equals("*") ? user.name().startsWith(scope) : user.name().equals(scope + name);
    }
  }
}
