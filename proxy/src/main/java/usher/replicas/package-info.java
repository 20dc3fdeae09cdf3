/** What replicas share through the cluster: demand, watch counts and rules. Off the data path. */
@NullMarked
package usher.replicas;

import org.jspecify.annotations.NullMarked;
