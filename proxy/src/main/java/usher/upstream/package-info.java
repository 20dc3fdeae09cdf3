/** The server's leg: connections, pools and health. */
@NullMarked
package usher.upstream;

import org.jspecify.annotations.NullMarked;
