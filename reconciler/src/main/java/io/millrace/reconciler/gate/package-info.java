/** Pure rules that let a change pass or hold it. {@link io.millrace.reconciler.gate.Gates} lists them. */
@NullMarked
package io.millrace.reconciler.gate;

import org.jspecify.annotations.NullMarked;
