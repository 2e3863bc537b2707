/** The real engine on a cluster, a log and a clock that live in memory, for tests that need no process. */
@NullMarked
package io.millrace.reconciler.memory;

import org.jspecify.annotations.NullMarked;
