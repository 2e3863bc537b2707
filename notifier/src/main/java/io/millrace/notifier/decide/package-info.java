/** Pure decisions: what an event is worth saying, to which Alerts, and in which words. */
@NullMarked
package io.millrace.notifier.decide;

import org.jspecify.annotations.NullMarked;
