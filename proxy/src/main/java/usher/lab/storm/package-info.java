/** Storms on a local control plane, directly and through usher, and what is measured of them. */
@NullMarked
package usher.lab.storm;

import org.jspecify.annotations.NullMarked;
