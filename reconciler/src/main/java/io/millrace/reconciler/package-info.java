/** The reconciler: renders, applies and prunes units, publishes their runs, and writes their status. */
@NullMarked
package io.millrace.reconciler;

import org.jspecify.annotations.NullMarked;
