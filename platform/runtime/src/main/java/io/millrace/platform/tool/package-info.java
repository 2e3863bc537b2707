/** Runs another maker's program with a clean environment, limits and confinement. */
@NullMarked
package io.millrace.platform.tool;

import org.jspecify.annotations.NullMarked;
