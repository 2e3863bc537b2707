/** Pure decisions: what a unit needs next, and what its status says afterwards. */
@NullMarked
package io.millrace.reconciler.decide;

import org.jspecify.annotations.NullMarked;
