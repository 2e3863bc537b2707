/** Renders units that cannot run yet, so that a prune can tell whether they will take its objects over. */
@NullMarked
package io.millrace.reconciler.forecast;

import org.jspecify.annotations.NullMarked;
