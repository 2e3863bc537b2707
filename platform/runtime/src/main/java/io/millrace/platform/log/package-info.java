/** A service's side of Kafka: the topics, publishing, ownership of subjects, and stream processing. */
@NullMarked
package io.millrace.platform.log;

import org.jspecify.annotations.NullMarked;
