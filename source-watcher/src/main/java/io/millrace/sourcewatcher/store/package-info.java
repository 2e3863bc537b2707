/** Reproducible archives, where they are kept, and the server that hands them out. */
@NullMarked
package io.millrace.sourcewatcher.store;

import org.jspecify.annotations.NullMarked;
