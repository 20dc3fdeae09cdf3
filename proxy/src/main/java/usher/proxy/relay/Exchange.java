package usher.proxy.relay;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http2.Http2Headers;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;
import usher.core.admission.Admission;
import usher.core.admission.Admitter;
import usher.core.placement.PlacementHint;
import usher.core.request.Arrival;
import usher.core.request.Reason;
import usher.core.request.Refusal;
import usher.proxy.http.Stream;
import usher.proxy.http.StreamEnd;
import usher.proxy.http.StreamListener;
import usher.proxy.identity.Session;
import usher.proxy.identity.Verdict;
import usher.proxy.upstream.Route;

/**
 * Carries one request from its first header to the last byte that its client takes.
 *
 * <p>Every way out passes {@link #letGo}, which frees its place in a queue, its permit and its held
 * bytes. Verdicts and grants from other threads are posted to the event loop, so one may come after
 * the client has left; a permit is then handed straight back.
 */
final class Exchange implements StreamListener {
  private static final long SECOND = Duration.ofSeconds(1).toNanos();

  private enum Stage {
    IDENTIFYING,
    NAMING,
    QUEUED,
    FORWARDED,
    ANSWERED
  }

  final Loop loop;
  final Stream client;
  final RequestBody body;
  final long arrivedAt;
  private final Shared shared;
  private final ClientConnection connection;
  private final Session session;
  private final ClientQuota quota;
  private final WriteStallTimeout patience;
  private final Trace trace;

  /** Whom its buffers are charged to: the user, or the address of a stranger. */
  String account;

  private Stage stage = Stage.IDENTIFYING;
  private @Nullable RequestHead head;
  private Verdict.@Nullable Caller caller;
  private Admitter.@Nullable Ticket ticket;
  private @Nullable Admission admission;
  private @Nullable Forwarding forwarding;
  private boolean withinLimit;
  private boolean asking;
  private boolean headOnly;
  private boolean closed;

  Exchange(
      Loop loop, ClientConnection connection, Session session, ClientQuota quota, Stream client) {
    this.quota = quota;
    this.loop = loop;
    this.shared = loop.shared;
    this.connection = connection;
    this.session = session;
    this.account = connection.address();
    this.client = client;
    this.trace = new Trace(shared.observers);
    this.body = new RequestBody(shared.held, quota);
    this.arrivedAt = shared.clock.nanos();
    this.patience = new WriteStallTimeout(arrivedAt);
  }

  void start() {
    withinLimit = loop.began(this, quota.shareOfExchanges());
    quota.addExchanges(1);
    client.listen(this);
  }

  @Override
  public void onHeaders(Http2Headers headers, boolean end) {
    headOnly = headers.method() != null && "HEAD".contentEquals(headers.method());
    RequestHead request;
    try {
      request = RequestHead.read(headers, shared.limits);
    } catch (BadRequest bad) {
      onMalformed(bad.status(), String.valueOf(bad.getMessage()));
      return;
    }
    head = request;
    trace.asked(request);
    if (shared.upstream.isMarked(headers)) {
      StatusResponse loopFound =
          new StatusResponse(508, "usher is its own upstream: this request came back to it");
      loopFound.headers().add(HttpHeaderNames.VIA, shared.upstream.mark());
      answer(loopFound);
    } else if (shared.upstream.hasPathPrefix() && request.hasParentSegment()) {
      onMalformed(400, "the path would leave the upstream's prefix");
    } else if (!withinLimit) {
      refuse(Reason.MEMORY, "the limit on open requests");

    } else if (!body.begin(request, end)) {
      refuse(Reason.MEMORY, "");
    } else {
      identify(request);
    }
  }

  @Override
  public void onData(ByteBuf data, boolean end) {
    if (forwarding != null && forwarding.upload(data, end)) {
      return;
    }
    if (stage == Stage.ANSWERED) {
      client.releaseWindow(0);
    } else if (!body.hold(data, end)) {
      refuse(Reason.MEMORY, "");
    } else if (stage == Stage.NAMING) {
      findName();
    }
  }

  @Override
  public void onMalformed(int status, String problem) {
    shared.malformed.increment();
    if (forwarding != null && forwarding.hasResponded()) {
      letGo();
      client.cutOff();
    } else {
      answer(new StatusResponse(status, "usher cannot forward this request: " + problem));
    }
  }

  @Override
  public void onFlushed() {
    if (forwarding != null) {
      forwarding.clientFlushed();
    }
  }

  @Override
  public void onClosed(StreamEnd ending) {
    if (!closed) {
      closed = true;
      if (forwarding != null) {
        forwarding.clientClosed();
      }
      letGo();
      long bytes = forwarding == null ? 0 : forwarding.responseBytes();
      trace.ended(connection.address(), admission, bytes, shared.clock.nanos() - arrivedAt);
      quota.addExchanges(-1);
      connection.exchangeEnded();
      loop.ended(this);
    }
  }

  void reset() {
    client.reset();
    onClosed(StreamEnd.RESET);
  }

  private void resetUnread() {
    if (!closed) {
      shared.stalledReaders.increment();
      reset();
    }
  }

  void sweep(long now, List<UnreadBytes.Reader> blocked) {
    if (stage == Stage.IDENTIFYING && head != null) {
      if (now - arrivedAt >= head.info().waitLimitNanos()) {
        refuse(Reason.TIME_OUT, "reviewing its credentials");
      }
    } else if (stage == Stage.NAMING && now - arrivedAt >= SECOND) {
      admit("");
    } else if (forwarding != null) {
      forwarding.sweep(now);
    }
    WriteStallTimeout.Step step = patience.check(client, forwarding, now);
    if (step == WriteStallTimeout.Step.RESET) {
      resetUnread();
    } else if (step == WriteStallTimeout.Step.END_WATCH && stage == Stage.FORWARDED) {
      shared.stalledReaders.increment();
      Objects.requireNonNull(forwarding).endWatchNow();
    }
    if (client.isBlocked()) {
      blocked.add(
          new UnreadBytes.Reader(
              account, client.droppableBytes(), patience.stalledNanos(now), this::resetUnread));
    }
  }

  void endWatchAt(long moment) {
    if (forwarding != null) {
      forwarding.endWatchAt(moment);
    }
  }

  /** The grace period is nearly over: what has not been sent yet is better sent elsewhere. */
  void lastCall() {
    if (forwarding != null) {
      forwarding.lastCall();
    } else {
      refuse(Reason.SHUTTING_DOWN, "");
    }
  }

  void refuse(Reason reason, String source) {
    refuse(shared.refusal(reason, source));
  }

  /** Only before a response has begun. */
  void answer(StatusResponse answer) {
    if (stage != Stage.ANSWERED) {
      describe(answer.headers());
      trace.answered(answer.headers(), false);
      letGo();
      answer.sendTo(client, headOnly);
    }
  }

  /** The server's response has begun, so the request's head need not be held any longer. */
  void responding(int status, Http2Headers response) {
    if (head != null && caller != null) {
      shared.identities.answered(session, head.headers(), caller.known(), status);
      if (status == 401 && caller.known()) {
        shared.upstream.unauthorized(caller.presentation());
      }
    }
    describe(response);
    trace.answered(response, true);
    head = null;
    caller = null;
    body.release();
  }

  /** Safe to repeat. The client's stream stays open, for whatever it has yet to take. */
  void letGo() {
    stage = Stage.ANSWERED;
    if (ticket != null) {
      ticket.cancel();
      ticket = null;
    }
    if (forwarding != null) {
      forwarding.stop();
    }
    head = null;
    body.release();
    client.releaseWindow(0);
  }

  private void identify(RequestHead request) {
    boolean urgent = request.info().resource().equals("leases");
    CompletableFuture<Verdict> verdict =
        shared.identities.identify(session, request.headers(), urgent);
    if (verdict.isDone()) {
      identified(verdict.join());
    } else {
      verdict.thenAcceptAsync(this::identified, loop.events);
    }
  }

  private void identified(Verdict verdict) {
    if (stage != Stage.IDENTIFYING || head == null) {
      return;
    }
    if (verdict instanceof Verdict.Denied denied) {
      answer(new StatusResponse(denied.status(), denied.message()));
    } else if (verdict instanceof Verdict.Postponed postponed) {
      refuse(postponed.refusal());
    } else {
      caller = (Verdict.Caller) verdict;
      trace.identified(caller.user());
      account = caller.known() ? caller.user().name() : account;
      connection.usedBy(account);
      // With no server, operators still want to see who is asking, and that their rule bites.
      if (!shared.upstream.available() && !shared.admitter.denies(arrival(head, caller, ""))) {
        refuse(Reason.NO_UPSTREAM, "");
      } else if (head.info().verb().equals("create")
          && !head.headers().contains(HttpHeaderNames.EXPECT)
          && shared.admitter.needsCreateName(head.info())) {
        stage = Stage.NAMING;
        findName();
      } else {
        admit("");
      }
    }
  }

  /** Looks once, when enough has come: a body sent byte by byte would otherwise be costly. */
  private void findName() {
    if (body.hasEnded() || body.bytes() >= CreateName.SEARCHED_BYTES) {
      admit(CreateName.find(body.firstBytes(CreateName.SEARCHED_BYTES)));
    }
  }

  private void admit(String createName) {
    stage = Stage.QUEUED;
    Arrival arrival =
        arrival(Objects.requireNonNull(head), Objects.requireNonNull(caller), createName);
    asking = true;
    ticket = shared.admitter.admit(arrival, this::post);
    asking = false;
    if (admission != null) {
      decided(admission);
    }
  }

  private Arrival arrival(RequestHead request, Verdict.Caller who, String createName) {
    return new Arrival(
        request.info(),
        who.user(),
        who.credential(),
        request.get(HttpHeaderNames.USER_AGENT),
        request.get(HttpHeaderNames.ACCEPT),
        body.expectedBytes(),
        createName,
        arrivedAt);
  }

  /** May run on any thread, or deep inside the end of another exchange. */
  private void post(Admission decision) {
    if (loop.events.inEventLoop() && asking) {
      admission = decision;
      return;
    }
    try {
      loop.events.execute(() -> decided(decision));
    } catch (RejectedExecutionException loopClosed) {
      handBack(decision);
    }
  }

  private void decided(Admission decision) {
    if (stage != Stage.QUEUED || head == null || caller == null) {
      handBack(decision);
      return;
    }
    ticket = null;
    admission = decision;
    if (decision instanceof Admission.Rejected rejected) {
      if (rejected.flowSchema().isEmpty()) {
        // Admission counts by schema, and an exec has none.
        shared.count(rejected.refusal());
      }
      answer(StatusResponse.of(rejected.refusal()));
    } else if (shared.draining && head.info().isWatch()) {
      handBack(decision);
      refuse(Reason.SHUTTING_DOWN, "");
    } else {
      stage = Stage.FORWARDED;
      head.headers().add(caller.headers());
      head.forwardedFor(connection.address());
      head.headers().add(HttpHeaderNames.VIA, shared.upstream.mark());
      Admission.Admitted admitted = (Admission.Admitted) decision;
      PlacementHint hint =
          PlacementHints.of(
              head.info(), admitted.charge(), caller.credential(), connection.address());
      Route route = shared.upstream.route(hint, connection.versionPin);
      forwarding = new Forwarding(this, head, caller, admitted.permit(), route);
      forwarding.start();
    }
  }

  private void refuse(Refusal refusal) {
    if (stage != Stage.ANSWERED) {
      shared.count(refusal);
      trace.refused(refusal, head, stage == Stage.QUEUED || stage == Stage.FORWARDED);
      answer(StatusResponse.of(refusal));
    }
  }

  /** The names of schemas and levels are not for strangers. */
  private void describe(Http2Headers response) {
    if (admission != null && caller != null && caller.known()) {
      StatusResponse.describe(response, admission);
    }
  }

  private static void handBack(Admission decision) {
    if (decision instanceof Admission.Admitted admitted) {
      admitted.permit().abandon();
    }
  }
}
