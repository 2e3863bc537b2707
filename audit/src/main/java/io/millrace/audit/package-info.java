/** Reads history from the topics alone. Nothing here writes to Kafka, a cluster or a Provider. */
@NullMarked
package io.millrace.audit;

import org.jspecify.annotations.NullMarked;
