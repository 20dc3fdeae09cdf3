package usher.e2e;

import static io.netty.handler.codec.http.HttpResponseStatus.NOT_FOUND;
import static io.netty.handler.codec.http.HttpResponseStatus.OK;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static usher.e2e.Cluster.ADMIN;
import static usher.e2e.Cluster.PLANE;
import static usher.e2e.Cluster.eventually;

import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.util.List;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import usher.lab.Api;
import usher.proxy.relay.rig.Call;
import usher.proxy.relay.rig.Peer;
import usher.proxy.relay.rig.Tls;

/**
 * An aggregated API behind the real server. It also stands in for the target of a {@code proxy}
 * subresource, since the server will not proxy to a pod or a node on loopback.
 */
class AggregationIT {
  private static final String GROUP = "/apis/widgets.test/v1";
  private static final String REGISTRATION =
      "/apis/apiregistration.k8s.io/v1/apiservices/v1.widgets.test";
  private static final String DISCOVERY =
      """
      {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": "widgets.test/v1", "resources":
        [{"name": "widgets", "kind": "Widget", "namespaced": false, "verbs": ["list"]}]}""";
  private static final String WIDGETS =
      """
      {"kind": "WidgetList", "apiVersion": "widgets.test/v1", "metadata": {}, "items":
        [{"metadata": {"name": "for-%s"}}]}""";

  private static LoopbackServer extension;

  @BeforeAll
  static void register() throws IOException {
    extension = new LoopbackServer("front-proxy-ca", AggregationIT::handle);
    String namespace = Cluster.namespace("extension");
    ADMIN.create(
        "/api/v1/namespaces/" + namespace + "/services",
        "{metadata: {name: widgets}, spec: {type: ExternalName, externalName: localhost}}");
    ADMIN.apply(
        REGISTRATION,
        """
        apiVersion: apiregistration.k8s.io/v1
        kind: APIService
        metadata: {name: v1.widgets.test}
        spec:
          group: widgets.test
          version: v1
          groupPriorityMinimum: 100
          versionPriority: 100
          insecureSkipTLSVerify: true
          service: {namespace: %s, name: widgets, port: %s}
        """
            .formatted(namespace, extension.port()));
    eventually().until(() -> ADMIN.answers(GROUP + "/widgets"));
  }

  @AfterAll
  static void unregister() {
    ADMIN.delete(REGISTRATION);
    extension.close();
  }

  @ParameterizedTest
  @EnumSource
  void kubectlDiscoversItAndItLearnsWhoIsCalling(Mode mode) {
    eventually()
        .untilAsserted(
            () ->
                assertThat(mode.kubectl("bob").ok("get", "widgets", "-o=name"))
                    .isEqualTo("widget.widgets.test/for-bob\n"));
  }

  @ParameterizedTest
  @EnumSource
  void aProxySubresourcePassesOddRequestsAndAnswersAsDirectly(HttpClient.Version version) {
    String target = GROUP + "/widgets/https:w:443/proxy/a%2Fb/%C3%A9;v=1/?q=a+b&q=%26&empty";
    String body = "née ".repeat(200_000);

    HttpResponse<String> direct = put(PLANE.api("alice"), version, target, body);
    HttpResponse<String> relayed = put(Mode.FRONT_PROXY.api("alice"), version, target, body);

    assertThat(relayed.statusCode()).isEqualTo(418);
    assertThat(relayed.body().equals(body)).isTrue();
    assertThat(relayed.headers().allValues("Set-Cookie")).containsExactly("a=1", "b=2");
    assertThat(relayed.headers().allValues("X-Seen"))
        .isEqualTo(direct.headers().allValues("X-Seen"))
        .singleElement()
        .asString()
        .contains("PUT", "/%C3%A9;v=1/?", "q=a+b&q=%26");
  }

  @ParameterizedTest
  @EnumSource
  void anUpgradeGetsIts101AndHoldsNoSeat(Mode mode) {
    for (String protocol : List.of("websocket", "SPDY/3.1")) {
      for (URI url : List.of(PLANE.url(), mode.url())) {
        SSLContext tls =
            Tls.context(PLANE.pki().authority().certificate(), PLANE.pki().load("alice"));
        try (Peer client =
            Tls.connect(
                new InetSocketAddress(url.getHost(), url.getPort()), tls, Peer.Version.HTTP1)) {
          Call console =
              client.open(
                  "GET",
                  GROUP + "/widgets/w/console",
                  true,
                  "connection",
                  "Upgrade",
                  "upgrade",
                  protocol);

          assertThat(console.status()).as("%s to %s", protocol, url).isEqualTo(101);
          assertThat(console.header("upgrade")).isEqualTo(protocol);
          eventually()
              .untilAsserted(
                  () ->
                      assertThat(mode.usher().admin().get("/v1/status").path("levels"))
                          .allMatch(level -> level.path("executingSeats").asInt() == 0));
        }
      }
    }
  }

  private static HttpResponse<String> put(
      Api api, HttpClient.Version version, String target, String body) {
    return api.send(api.request(target).version(version).PUT(BodyPublishers.ofString(body)));
  }

  private static void handle(ChannelHandlerContext context, FullHttpRequest request) {
    String path = request.uri().replaceFirst("\\?.*", "");
    FullHttpResponse response;
    if (path.equals(GROUP)) {
      response = json(OK, DISCOVERY);
    } else if (path.equals(GROUP + "/widgets")) {
      response = json(OK, WIDGETS.formatted(request.headers().get("X-Remote-User")));
    } else if (path.endsWith("/console")) {
      response =
          new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.SWITCHING_PROTOCOLS);
      response
          .headers()
          .add("Connection", "Upgrade")
          .add("Upgrade", request.headers().get("Upgrade"));
    } else if (path.contains("/proxy/")) {
      response =
          LoopbackServer.response(
              HttpResponseStatus.valueOf(418),
              "text/plain; charset=utf-8",
              ByteBufUtil.getBytes(request.content()));
      response
          .headers()
          .add("X-Seen", request.method() + " " + request.uri())
          .add("Set-Cookie", "a=1")
          .add("Set-Cookie", "b=2");
    } else {
      response = json(NOT_FOUND, "{}");
    }
    context.writeAndFlush(response);
  }

  private static FullHttpResponse json(HttpResponseStatus status, String body) {
    return LoopbackServer.response(status, "application/json", body.getBytes(UTF_8));
  }
}
