/** What usher learns from the cluster itself, kept current and kept for when it is away. */
@NullMarked
package usher.cluster;

import org.jspecify.annotations.NullMarked;
