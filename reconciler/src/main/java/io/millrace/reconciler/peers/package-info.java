/** What ties units to each other: who renders whom, who keeps a shared object, and which change has broken whom. */
@NullMarked
package io.millrace.reconciler.peers;

import org.jspecify.annotations.NullMarked;
