/** Compares rendered objects with the cluster, without changing it. */
@NullMarked
package io.millrace.reconciler.plan;

import org.jspecify.annotations.NullMarked;
