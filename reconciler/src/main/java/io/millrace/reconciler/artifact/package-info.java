/** Downloads artifacts, checks their digests and unpacks them. */
@NullMarked
package io.millrace.reconciler.artifact;

import org.jspecify.annotations.NullMarked;
