/** Starts real Kafka and a real Kubernetes control plane together, for millrace up and for tests. */
@NullMarked
package io.millrace.sandbox.stack;

import org.jspecify.annotations.NullMarked;
