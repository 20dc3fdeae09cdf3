/**
 * The load generator: HTTP/2 clients that look like client-go on the wire. It shares its cores with
 * what it measures, so bodies are counted and dropped, and never parsed beyond the ends of events.
 */
@NullMarked
package usher.lab.load;

import org.jspecify.annotations.NullMarked;
