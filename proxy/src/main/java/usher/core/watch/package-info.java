/** Open watches, by group, resource, namespace and name. */
@NullMarked
package usher.core.watch;

import org.jspecify.annotations.NullMarked;
