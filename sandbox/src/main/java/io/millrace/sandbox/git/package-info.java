/** Git repositories served over HTTP by the real git. */
@NullMarked
package io.millrace.sandbox.git;

import org.jspecify.annotations.NullMarked;
