/** Installs the pinned programs, and runs them as children that cannot outlive their parent. */
@NullMarked
package io.millrace.sandbox.programs;

import org.jspecify.annotations.NullMarked;
