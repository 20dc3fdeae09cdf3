package usher.admission;

/** The permit and ticket of a request that flow control skips, such as an exec or a log. */
enum Unmetered implements Permit, Admitter.Ticket {
  INSTANCE;

  @Override
  public void cancel() {}

  @Override
  public void responded(int status, boolean statusBody) {}

  @Override
  public void received(int bytes) {}

  @Override
  public void initialEventsEnded() {}

  @Override
  public void readerPaused(boolean paused) {}

  @Override
  public void complete(long uncompressedBytes) {}

  @Override
  public void abandon() {}
}
