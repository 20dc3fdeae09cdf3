package usher.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import usher.files.BadInputException;
import usher.files.Documents;

/** A command's calls to a running usher. It uses the JDK's older client, which starts sooner. */
public final class AdminClient {
  private static final int TIMEOUT_MILLIS = 10_000;

  private final URI admin;
  private final String token;

  public AdminClient(URI admin, String token) {
    this.admin = admin;
    this.token = token;
  }

  /** The body of a 200. */
  public String get(String target) throws IOException {
    HttpURLConnection call =
        (HttpURLConnection) admin.resolve(target).toURL().openConnection(Proxy.NO_PROXY);
    call.setConnectTimeout(TIMEOUT_MILLIS);
    call.setReadTimeout(TIMEOUT_MILLIS);
    call.setInstanceFollowRedirects(false);
    call.setRequestProperty("Authorization", "Bearer " + token);
    int status;
    String body;
    try {
      status = call.getResponseCode();
      try (InputStream in = status < 400 ? call.getInputStream() : call.getErrorStream()) {
        body = in == null ? "" : new String(in.readAllBytes(), UTF_8);
      }
    } catch (IOException e) {
      throw new IOException("no usher answers at " + admin + ": " + e.getMessage(), e);
    } finally {
      call.disconnect();
    }
    return switch (status) {
      case 200 -> body;
      case 400 ->
          throw new BadInputException(
              Documents.parseJson("the answer of " + admin, body).get("message").text());
      case 401 ->
          throw new IOException(
              admin + " refused the admin token; pass the --config that it was started with");
      default ->
          throw new IOException(admin + " answered " + status + "; is it usher's admin port?");
    };
  }
}
