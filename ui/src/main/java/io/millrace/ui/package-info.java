/** The read-only web page over the log. */
@NullMarked
package io.millrace.ui;

import org.jspecify.annotations.NullMarked;
