/** Real Kafka and a real Kubernetes control plane on loopback, for millrace up and for tests. */
@NullMarked
package io.millrace.sandbox;

import org.jspecify.annotations.NullMarked;
