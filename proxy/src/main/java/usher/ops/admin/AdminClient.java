package usher.ops.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.net.URLEncoder;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLException;
import usher.files.BadInputException;
import usher.files.Documents;

/** A command's calls to a running usher. It uses the JDK's older client, which starts sooner. */
public final class AdminClient {
  private static final int CONNECT_MILLIS = 3000;
  private static final int TIMEOUT_MILLIS = 10_000;

  private final URI admin;
  private final String token;
  private final AdminTrust trust;

  /** usher answered that there is no such thing. */
  public static final class NotFound extends IOException {
    private static final long serialVersionUID = 1;

    NotFound(String message) {
      super(message);
    }
  }

  public AdminClient(URI admin, String token, AdminTrust trust) {
    this.trust = trust;
    this.admin = admin;
    this.token = token;
  }

  public String address() {
    return admin.getAuthority();
  }

  /** The token is in the fragment, which a browser sends to no server. */
  public String pageLink() {
    return admin.resolve("/") + "#token=" + URLEncoder.encode(token, UTF_8);
  }

  /** The body of a 200. */
  public String get(String target) throws IOException {
    return send("GET", target, "");
  }

  /** The same for any method. An empty {@code json} is no body. */
  public String send(String method, String target, String json) throws IOException {
    HttpURLConnection call =
        (HttpURLConnection) admin.resolve(target).toURL().openConnection(Proxy.NO_PROXY);
    if (call instanceof HttpsURLConnection secure) {
      trust.applyTo(secure);
    }
    call.setConnectTimeout(CONNECT_MILLIS);
    call.setReadTimeout(TIMEOUT_MILLIS);
    call.setInstanceFollowRedirects(false);
    call.setRequestProperty("Authorization", "Bearer " + token);
    call.setRequestMethod(method);
    int status;
    String body;
    try {
      if (!json.isEmpty()) {
        call.setRequestProperty("Content-Type", "application/json");
        call.setDoOutput(true);
        try (OutputStream out = call.getOutputStream()) {
          out.write(json.getBytes(UTF_8));
        }
      }
      status = call.getResponseCode();
      try (InputStream in = status < 400 ? call.getInputStream() : call.getErrorStream()) {
        body = in == null ? "" : new String(in.readAllBytes(), UTF_8);
      }
    } catch (SSLException e) {
      throw new IOException(
          "TLS with " + admin + " failed (" + e.getMessage() + "); see --admin-ca", e);
    } catch (IOException e) {
      throw new IOException("no usher answers at " + admin + ": " + e.getMessage(), e);
    } finally {
      call.disconnect();
    }
    return switch (status) {
      case 200 -> body;
      case 400, 422 -> throw new BadInputException(message(status, body));
      case 404 -> throw new NotFound(message(status, body));
      case 401 ->
          throw new IOException(
              admin
                  + " refused the admin token; pass the --config that it was started with, or --token-file");
      default -> throw new IOException(message(status, body));
    };
  }

  private String message(int status, String body) {
    try {
      return Documents.parseJson("the answer", body).get("message").requiredText();
    } catch (BadInputException notUshers) {
      return admin + " answered " + status + "; is it usher's admin port?";
    }
  }
}
