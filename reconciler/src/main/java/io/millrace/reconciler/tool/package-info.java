/** Runs kustomize, helm, sops and git, confined to what each may read and reach. */
@NullMarked
package io.millrace.reconciler.tool;

import org.jspecify.annotations.NullMarked;
