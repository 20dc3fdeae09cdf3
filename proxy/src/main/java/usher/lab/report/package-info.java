/** A load test's results as a table, as JSON and as a page. */
@NullMarked
package usher.lab.report;

import org.jspecify.annotations.NullMarked;
