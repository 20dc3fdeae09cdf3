/** The admin port: health, metrics, and what flow control sees. It never asks the API server. */
@NullMarked
package usher.ops.admin;

import org.jspecify.annotations.NullMarked;
