/** Finds which commits, or which edits, are behind a change of a unit's inputs. */
@NullMarked
package io.millrace.reconciler.cause;

import org.jspecify.annotations.NullMarked;
