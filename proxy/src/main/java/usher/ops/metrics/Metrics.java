package usher.ops.metrics;

import io.prometheus.client.Collector;
import io.prometheus.client.CollectorRegistry;
import io.prometheus.client.CounterMetricFamily;
import io.prometheus.client.GaugeMetricFamily;
import io.prometheus.client.exporter.common.TextFormat;
import io.prometheus.client.hotspot.BufferPoolsExports;
import io.prometheus.client.hotspot.GarbageCollectorExports;
import io.prometheus.client.hotspot.MemoryPoolsExports;
import io.prometheus.client.hotspot.StandardExports;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;
import java.util.function.ObjDoubleConsumer;
import java.util.function.Supplier;
import usher.core.admission.FlowControl;

/** All of one usher's metrics. Safe on any thread. */
public final class Metrics {
  public static final String CONTENT_TYPE = TextFormat.CONTENT_TYPE_004;

  private final CollectorRegistry registry = new CollectorRegistry();
  private final RequestMetrics requests = new RequestMetrics(registry);

  public Metrics() {
    new StandardExports().register(registry);
    new MemoryPoolsExports().register(registry);
    new BufferPoolsExports().register(registry);
    new GarbageCollectorExports().register(registry);
  }

  public RequestMetrics requests() {
    return requests;
  }

  /** Adds the levels, watches and capacity, as they stand at each scrape. */
  public void follow(FlowControl flowControl) {
    new StateMetrics(flowControl).register(registry);
  }

  public void gauge(String name, String help, DoubleSupplier value) {
    register(() -> new GaugeMetricFamily(name, help, value.getAsDouble()));
  }

  /** At each scrape, {@code samples} is to report every series: its label values, and its value. */
  public void gauges(
      String name,
      String help,
      List<String> labels,
      Consumer<ObjDoubleConsumer<List<String>>> samples) {
    register(
        () -> {
          GaugeMetricFamily family = new GaugeMetricFamily(name, help, labels);
          samples.accept(family::addMetric);
          return family;
        });
  }

  public void counter(String name, String help, DoubleSupplier value) {
    register(() -> new CounterMetricFamily(name, help, value.getAsDouble()));
  }

  /** The text format. It reads the process's files, so not on a data path's event loop. */
  public String scrape() {

    StringWriter text = new StringWriter();
    try {
      // The client library adds a creation time to every series, which would double their number.
      TextFormat.write004(
          text, registry.filteredMetricFamilySamples(name -> !name.endsWith("_created")));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }

  private void register(Supplier<Collector.MetricFamilySamples> family) {
    registry.register(
        new Collector() {
          @Override
          public List<MetricFamilySamples> collect() {
            return List.of(family.get());
          }
        });
  }
}
