/** The source-watcher: fetches sources, serves their artifacts, and emits revision changes. */
@NullMarked
package io.millrace.sourcewatcher;

import org.jspecify.annotations.NullMarked;
