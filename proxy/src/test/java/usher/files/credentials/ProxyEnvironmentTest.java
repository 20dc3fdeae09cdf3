package usher.files.credentials;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProxyEnvironmentTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          https://api.example.com      | ''                      | true
          http://api.example.com       | ''                      | false
          https://localhost:6443       | ''                      | false
          https://127.0.0.2            | ''                      | false
          https://[::1]                | ''                      | false
          https://api.example.com      | *                       | false
          https://api.example.com      | other, Example.com      | false
          https://example.com          | example.com             | false
          https://example.com          | .example.com            | true
          https://api.example.com      | *.example.com           | false
          https://notexample.com       | example.com             | true
          https://example.com          | example.com:443         | false
          https://example.com:6443     | example.com:443         | true
          https://10.1.2.3             | 10.0.0.0/8              | false
          https://11.1.2.3             | 10.0.0.0/8,1.2.3,::/0   | true
          https://[fd00::1]            | fd00::/8                | false
          https://[fd00::1]:6443       | [fd00:0::1]:6443        | false
          """)
  void choosesAsGoDoes(URI server, String noProxy, boolean proxied) {
    assertThat(
            ProxyEnvironment.proxyFor(
                server, Map.of("HTTPS_PROXY", "proxy:3128", "no_proxy", noProxy)))
        .isEqualTo(proxied ? "http://proxy:3128" : "");
  }
}
