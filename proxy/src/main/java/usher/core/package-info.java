/** The decisions, in plain Java: no Netty, no Prometheus and no threads, with time passed in. */
@NullMarked
package usher.core;

import org.jspecify.annotations.NullMarked;
