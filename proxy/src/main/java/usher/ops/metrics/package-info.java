/** Prometheus metrics. No label takes its value from a client's text. */
@NullMarked
package usher.ops.metrics;

import org.jspecify.annotations.NullMarked;
