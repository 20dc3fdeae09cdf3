/** Open watches, by group, resource, namespace and name. */
@NullMarked
package usher.watch;

import org.jspecify.annotations.NullMarked;
