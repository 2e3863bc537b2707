/** Pure decisions: what a unit needs next, and what its ledger says afterwards. */
@NullMarked
package io.millrace.reconciler.unit.decide;

import org.jspecify.annotations.NullMarked;
