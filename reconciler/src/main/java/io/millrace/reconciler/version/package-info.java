/** Keeps what units have rendered. */
@NullMarked
package io.millrace.reconciler.version;

import org.jspecify.annotations.NullMarked;
