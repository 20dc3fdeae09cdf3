/** The data path, on Netty: from a client's socket to the API server's, and back. */
@NullMarked
package usher.proxy;

import org.jspecify.annotations.NullMarked;
