/** Compares objects with the cluster, writes them and prunes them. */
@NullMarked
package io.millrace.reconciler.apply;

import org.jspecify.annotations.NullMarked;
