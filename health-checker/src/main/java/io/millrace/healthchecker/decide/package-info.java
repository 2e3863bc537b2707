/** Pure decisions: the verdict on a run, and when to look again. */
@NullMarked
package io.millrace.healthchecker.decide;

import org.jspecify.annotations.NullMarked;
