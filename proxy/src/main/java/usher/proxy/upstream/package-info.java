/** The server's leg: connections, pools and health. */
@NullMarked
package usher.proxy.upstream;

import org.jspecify.annotations.NullMarked;
