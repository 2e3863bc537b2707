/** Folds events into answers. Each fold takes events in causal order, and does no input or output. */
@NullMarked
package io.millrace.audit.history;

import org.jspecify.annotations.NullMarked;
