/** Makes a chart's values schemas whole. */
@NullMarked
package io.millrace.sourcewatcher.schema;

import org.jspecify.annotations.NullMarked;
