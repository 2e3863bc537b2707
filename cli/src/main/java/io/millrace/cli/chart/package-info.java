/** Fetches and packages charts on this machine, with the source-watcher's own code. */
@NullMarked
package io.millrace.cli.chart;

import org.jspecify.annotations.NullMarked;
