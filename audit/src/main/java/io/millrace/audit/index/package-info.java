/** A disposable local copy of the log, arranged so that a question reads little of it. */
@NullMarked
package io.millrace.audit.index;

import org.jspecify.annotations.NullMarked;
