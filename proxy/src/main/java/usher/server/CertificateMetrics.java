package usher.server;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import usher.files.credentials.CertifiedKey;
import usher.ops.metrics.Metrics;

/** When the certificates that usher presents expire. */
final class CertificateMetrics {
  private CertificateMetrics() {}

  static void register(Metrics metrics, Inputs inputs) {
    metrics.gauges(
        "usher_certificate_expiry_timestamp_seconds",
        "When a certificate that usher presents expires, by the setting that names it.",
        List.of("setting"),
        sample ->
            inUse(inputs)
                .forEach(
                    (setting, key) -> {
                      if (key != null) {
                        sample.accept(List.of(setting), expiry(key));
                      }
                    }));
  }

  private static Map<String, @Nullable CertifiedKey> inUse(Inputs inputs) {
    Map<String, @Nullable CertifiedKey> keys = new LinkedHashMap<>();
    keys.put("listen.tls", inputs.certificate().get());
    keys.put("admin.tls", present(inputs.adminCertificate()));
    keys.put("identity.frontProxy", present(inputs.frontProxy()));
    keys.put("upstream.kubeconfig", inputs.access().credentials().certificate());
    return keys;
  }

  private static @Nullable CertifiedKey present(@Nullable Supplier<CertifiedKey> key) {
    return key == null ? null : key.get();
  }

  /** A chain lasts as long as its first link to expire. */
  private static double expiry(CertifiedKey key) {
    return key.chain().stream()
        .mapToDouble(link -> (double) link.getNotAfter().toInstant().getEpochSecond())
        .min()
        .orElseThrow();
  }
}
