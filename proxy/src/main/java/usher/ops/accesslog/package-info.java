/** The access log: one line of JSON for each request, written off the data path. */
@NullMarked
package usher.ops.accesslog;

import org.jspecify.annotations.NullMarked;
