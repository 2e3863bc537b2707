/** Runs effects off the Kafka thread, one at a time per subject. */
@NullMarked
package io.millrace.platform.work;

import org.jspecify.annotations.NullMarked;
