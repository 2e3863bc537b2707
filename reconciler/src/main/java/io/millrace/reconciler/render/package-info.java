/** Turns a unit and its artifact into objects. */
@NullMarked
package io.millrace.reconciler.render;

import org.jspecify.annotations.NullMarked;
