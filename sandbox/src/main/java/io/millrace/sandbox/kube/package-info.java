/** A local Kubernetes control plane and its simulated node. */
@NullMarked
package io.millrace.sandbox.kube;

import org.jspecify.annotations.NullMarked;
