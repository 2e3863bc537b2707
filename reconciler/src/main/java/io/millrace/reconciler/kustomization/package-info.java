/** The driver of Kustomizations. */
@NullMarked
package io.millrace.reconciler.kustomization;

import org.jspecify.annotations.NullMarked;
