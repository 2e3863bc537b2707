/** Flux's resources as types, from which the CRDs are generated, and pure functions on their status. */
@NullMarked
package io.millrace.platform.resource;

import org.jspecify.annotations.NullMarked;
