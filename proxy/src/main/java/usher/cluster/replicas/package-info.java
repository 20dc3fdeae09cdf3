/** What replicas share through the cluster: demand, watch counts and rules. Off the data path. */
@NullMarked
package usher.cluster.replicas;

import org.jspecify.annotations.NullMarked;
