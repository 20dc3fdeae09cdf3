/** What operators see and use: logs, metrics, flow statistics, the admin port and {@code check}. */
@NullMarked
package usher.ops;

import org.jspecify.annotations.NullMarked;
