package usher.testing;

import usher.lab.Child;

/** The signals that tests send to the processes that they started. */
public enum Signal {
  INT,
  TERM,
  /** Freezes a server: its connections stay open, and nothing answers. */
  STOP,
  CONT;

  public void sendTo(Child child) {
    child.requireAlive();
    Command.run(
            new ProcessBuilder("/bin/sh", "-c", "kill -s " + name() + " " + child.pid()),
            new byte[0])
        .succeeded();
  }
}
