/** The words that all parts of a run share: a plan, what a gate may say about it, and how the run ends. */
@NullMarked
package io.millrace.reconciler.plan;

import org.jspecify.annotations.NullMarked;
