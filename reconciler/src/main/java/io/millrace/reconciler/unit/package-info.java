/** The loop over units of every kind, and the one lifecycle that claims, records and closes their runs. */
@NullMarked
package io.millrace.reconciler.unit;

import org.jspecify.annotations.NullMarked;
