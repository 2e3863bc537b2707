/** Fetches a GitRepository over HTTP or HTTPS. */
@NullMarked
package io.millrace.sourcewatcher.git;

import org.jspecify.annotations.NullMarked;
