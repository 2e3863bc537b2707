/** Small pure functions on text: JSON, durations, digests and limits. */
@NullMarked
package io.millrace.platform.text;

import org.jspecify.annotations.NullMarked;
