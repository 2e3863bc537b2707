/** Pure decisions: what a fetch means for a source's status and for the log. */
@NullMarked
package io.millrace.sourcewatcher.decide;

import org.jspecify.annotations.NullMarked;
