package usher.cli;

import usher.metrics.Metrics;

/** When the certificates that usher presents expire. */
final class CertificateMetrics {
  private CertificateMetrics() {}

  static void register(Metrics metrics, Inputs inputs) {}
}
