/** From a caller's credentials to who it is, and to what the server is shown. */
@NullMarked
package usher.proxy.identity;

import org.jspecify.annotations.NullMarked;
