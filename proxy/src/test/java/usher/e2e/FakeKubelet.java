package usher.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static usher.e2e.Cluster.ADMIN;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * A node with one running pod, and the kubelet that the API server reaches it by. A real kubelet
 * needs a container runtime; here exec runs a local process in a folder, attach joins {@code cat},
 * and a forwarded port echoes, then says {@link #FAREWELL} once the client has closed its side.
 */
final class FakeKubelet implements AutoCloseable {
  static final String POD = "app";
  static final byte[] FAREWELL = "bye".getBytes(UTF_8);

  private static final String FAILURE =
      """
      {"status":"Failure","reason":"NonZeroExitCode",\
      "details":{"causes":[{"reason":"ExitCode","message":"%s"}]}}""";

  final String namespace = Cluster.namespace("streams");

  private final String node = Cluster.uniqueName("fake");
  private final Path folder;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final BlockingQueue<Log> logs = new LinkedBlockingQueue<>();
  private final LoopbackServer server;

  /** A response to {@code logs -f}, which the test writes. */
  record Log(Channel channel) {
    void print(byte[] bytes) {
      channel.writeAndFlush(new DefaultHttpContent(Unpooled.wrappedBuffer(bytes)));
    }

    void end() {
      channel.writeAndFlush(LastHttpContent.EMPTY_LAST_CONTENT);
    }
  }

  FakeKubelet(Path folder) throws IOException {
    this.folder = folder;
    server = new LoopbackServer("ca", this::handle);
    ADMIN.create(
        "/api/v1/nodes",
        """
        metadata: {name: %s}
        status:
          addresses: [{type: InternalIP, address: 127.0.0.1}]
          daemonEndpoints: {kubeletEndpoint: {Port: %s}}
        """
            .formatted(node, server.port()));
    String pods = "/api/v1/namespaces/" + namespace + "/pods";
    ADMIN.create(
        pods,
        """
        metadata: {name: %s}
        spec: {nodeName: %s, containers: [{name: main, image: none, stdin: true}]}
        """
            .formatted(POD, node));
    ADMIN.patch(pods + "/" + POD + "/status", "{\"status\": {\"phase\": \"Running\"}}");
  }

  Log nextLog() throws InterruptedException {
    return logs.poll(1, TimeUnit.MINUTES);
  }

  @Override
  public void close() {
    ADMIN.delete("/api/v1/nodes/" + node);
    threads.shutdownNow();
    server.close();
  }

  private void handle(ChannelHandlerContext context, FullHttpRequest request) {
    QueryStringDecoder target = new QueryStringDecoder(request.uri());
    Map<String, List<String>> query = target.parameters();
    if (target.path().startsWith("/containerLogs/")) {
      HttpResponse head = new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK);
      HttpUtil.setTransferEncodingChunked(head, true);
      context.writeAndFlush(head);
      logs.add(new Log(context.channel()));
    } else if (target.path().startsWith("/portForward/")) {
      SpdySession session = SpdySession.upgrade(context, "portforward.k8s.io");
      threads.submit(() -> echo(session));
    } else {
      SpdySession session = SpdySession.upgrade(context, "v4.channel.k8s.io");
      long wanted = Stream.of("input", "output", "error").filter(query::containsKey).count();
      List<String> command = query.getOrDefault("command", List.of("cat"));
      threads.submit(() -> run(command, session.accept((int) wanted + 1)));
    }
  }

  private Void echo(SpdySession session) throws IOException, InterruptedException {
    Map<String, SpdySession.Stream> streams = session.accept(2);
    SpdySession.Stream data = streams.get("data");
    data.drainTo(data);
    data.write(FAREWELL);
    streams.values().forEach(SpdySession.Stream::close);
    return null;
  }

  private Void run(List<String> command, Map<String, SpdySession.Stream> streams)
      throws IOException, InterruptedException, ExecutionException {
    Process process = new ProcessBuilder(command).directory(folder.toFile()).start();
    try {
      threads.submit(() -> feed(streams.get("stdin"), process));
      Future<?> out =
          threads.submit(() -> process.getInputStream().transferTo(sink(streams, "stdout")));
      Future<?> err =
          threads.submit(() -> process.getErrorStream().transferTo(sink(streams, "stderr")));
      out.get();
      err.get();
      int status = process.waitFor();
      String verdict = status == 0 ? "{\"status\":\"Success\"}" : FAILURE.formatted(status);
      streams.get("error").write(verdict.getBytes(UTF_8));
      streams.values().forEach(SpdySession.Stream::close);
      return null;
    } finally {
      process.destroyForcibly();
    }
  }

  private static Void feed(SpdySession.Stream input, Process process)
      throws IOException, InterruptedException {
    try (OutputStream stdin = process.getOutputStream()) {
      if (input != null) {
        input.drainTo(stdin);
      }
    }
    return null;
  }

  private static OutputStream sink(Map<String, SpdySession.Stream> streams, String type) {
    return streams.containsKey(type) ? streams.get(type) : OutputStream.nullOutputStream();
  }
}
