/** Carries out a plan under a claim, and records each step. */
@NullMarked
package io.millrace.reconciler.run;

import org.jspecify.annotations.NullMarked;
