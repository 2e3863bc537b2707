/** What a subscriber needs: the topic catalogue, the envelope of every event, and a reader for the log. */
@NullMarked
package io.millrace.schemas;

import org.jspecify.annotations.NullMarked;
