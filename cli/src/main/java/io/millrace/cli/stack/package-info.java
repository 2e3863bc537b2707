/** The embedded stack: millrace up, and the demo that runs on it. */
@NullMarked
package io.millrace.cli.stack;

import org.jspecify.annotations.NullMarked;
