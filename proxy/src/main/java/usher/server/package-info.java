/** The one place where the parts are built, wired together, started and stopped. */
@NullMarked
package usher.server;

import org.jspecify.annotations.NullMarked;
