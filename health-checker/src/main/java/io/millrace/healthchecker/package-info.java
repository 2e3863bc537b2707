/** The health-checker: judges each run's workloads and emits readiness. It never writes to a cluster. */
@NullMarked
package io.millrace.healthchecker;

import org.jspecify.annotations.NullMarked;
