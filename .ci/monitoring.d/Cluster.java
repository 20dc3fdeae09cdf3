import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.json.JsonMapper;
import usher.lab.ControlPlane;
import usher.lab.Programs;
import usher.lab.UsherProcess;

/**
 * Runs a control plane and usher until its input ends. Each argument, "USER,GROUP...", gets a
 * certificate named after its position. A line of input stops the API server.
 */
class Cluster {
  public static void main(String[] clients) throws IOException {
    ControlPlane plane = new ControlPlane(Programs.locate(System.err::println), List.of());
    plane.startServer();
    try (plane;
        var usher = new UsherProcess(plane, UsherProcess.sameJar(), "accessLog: access.log")) {
      for (int i = 0; i < clients.length; i++) {
        String[] names = clients[i].split(",");
        plane.pki().issue("client-" + i, names[0], Arrays.copyOfRange(names, 1, names.length));
      }
      Map<String, Object> facts =
          Map.of("url", usher.url(), "admin", usher.adminUrl(), "config", "" + usher.config());
      System.out.println(JsonMapper.shared().writeValueAsString(facts));
      var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
      while (input.readLine() != null) {
        plane.stopServer();
      }
    }
  }
}
